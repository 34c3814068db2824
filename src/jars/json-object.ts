import { isRecord } from '../schema/object.ts';

/**
 * Undefined for anything but a JSON object. No reason is given, as the parser's would quote the text, which may
 * hold a secret.
 */
export function parseJsonObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
