import { destination, pino, stdTimeFunctions, type Logger } from 'pino';

/** JSON lines on standard output. Log names and messages, never whole objects: specs can hold secrets. */
export function createLog(level: string): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination({ sync: true }),
  );
}
