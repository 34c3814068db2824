// The Secrets among the files. Whoever plans may have no right to write them, so they are merged here.
import type { Secret } from '../kube/objects.ts';
import { isRecord } from '../schema/object.ts';
import { lastAppliedTo } from './dry-apply.ts';

/** The Secret as it would be stored. An apply leaves the keys that others wrote, and removes those that the last one had. */
export function appliedSecret(manifest: Secret, live: Secret | undefined): Secret {
  const last = live && lastAppliedTo(live);
  const earlier = isRecord(last) && isRecord(last.data) ? last.data : {};
  const kept = Object.entries(live?.data ?? {}).filter(([key]) => !Object.hasOwn(earlier, key));
  const encoded = Object.entries(isRecord(manifest.stringData) ? manifest.stringData : {}).map(
    ([key, text]) => [key, Buffer.from(String(text)).toString('base64')] as const,
  );
  return {
    ...manifest,
    data: { ...Object.fromEntries(kept), ...manifest.data, ...Object.fromEntries(encoded) },
  };
}
