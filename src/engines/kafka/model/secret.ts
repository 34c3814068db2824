// Reads and writes the values of a Kubernetes Secret, which are in base64.
import type { Secret } from '../../../kube/objects.ts';

export const textIn = (secret: Secret | undefined, key: string): string =>
  Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();

export function secretData(values: Record<string, string | Buffer>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]),
  );
}
