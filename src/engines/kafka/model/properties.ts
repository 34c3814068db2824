// Kafka's settings: parsing them, comparing them with what Kafka reports, and telling which are secret.
import { scanProperties } from '../../../schema/java-properties.ts';
import { hasPassword } from '../../../schema/secrets/secret-patterns.ts';

export type KafkaConfig = Record<string, string>;

/** Parses a properties text as Java does, and trims the values as Kafka does. */
export function readProperties(text = ''): KafkaConfig {
  return Object.fromEntries(scanProperties(text).map(({ key, value }) => [key, value.trim()]));
}

const SENSITIVE_KEY =
  /passw(or)?d|passphrase|secret|jaas|credential|user\.info|token$|connection\.string|(keystore|access|account|api|private)[._-]?key/i;

export function isSensitive(key: string, value: string): boolean {
  return SENSITIVE_KEY.test(key) || /password=/i.test(value) || hasPassword(value);
}

export function without(
  properties: KafkaConfig,
  isDropped: (key: string, value: string) => boolean,
): KafkaConfig {
  return Object.fromEntries(Object.entries(properties).filter(([key, value]) => !isDropped(key, value)));
}

/** Whether a value that Kafka reports is the wanted one. Kafka respells lists, booleans and numbers. */
export function isSameValue(live: string | undefined, wanted: string): boolean {
  const plain = (value: string): string =>
    value
      .split(',')
      .map((item) => item.trim())
      .join()
      .toLowerCase();
  if (live === undefined) return false;
  if (plain(live) === plain(wanted)) return true;
  // A double comes back as Java prints it: 0.50 as 0.5, and 1 as 1.0.
  return /[.eE]/.test(live) && wanted.trim() !== '' && Number(live) === Number(wanted);
}
