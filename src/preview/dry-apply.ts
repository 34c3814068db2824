// What `kubectl apply` would store, by a dry run of the request that it would send.
import { parseJson, toJson } from '../schema/json.ts';
import { isRecord, type KubeObject, type Resource } from '../schema/object.ts';
import { pathOf, type KubeClient } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { readText } from '../kube/transport.ts';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const CLIENT_SIDE_MANAGER = 'kubectl-client-side-apply';
const TIMEOUT_MS = 30_000;

export interface ApplyMode {
  serverSide?: boolean;
  fieldManager: string;
  forceConflicts?: boolean;
}

function parsed(text: string | undefined): unknown {
  try {
    return parseJson(text ?? 'null');
  } catch {
    return undefined;
  }
}

export const lastAppliedTo = (live: KubeObject): unknown => parsed(live.metadata.annotations?.[LAST_APPLIED]);

/** The merge patch of a client-side apply: the manifest, and a null for whatever only the last one had. */
export function buildMergePatch(last: unknown, next: unknown): unknown {
  if (!isRecord(last) || !isRecord(next)) return next;
  const removed = Object.keys(last).map((key) => [key, null]);
  const kept = Object.entries(next).map(([key, value]) => [key, buildMergePatch(last[key], value)]);
  return Object.fromEntries([...removed, ...kept]);
}

/** kubectl's own annotation is always among a manifest's, so others' annotations survive the loss of all of ours. */
function clientSidePatch(live: KubeObject, manifest: KubeObject): unknown {
  const metadata = { ...manifest.metadata, annotations: manifest.metadata.annotations ?? {} };
  return buildMergePatch(lastAppliedTo(live), { ...manifest, metadata });
}

/** kubectl first makes the fields of its client-side applies its own, which a dry run cannot do. */
function isMigrating({ metadata }: KubeObject, { fieldManager }: ApplyMode): boolean {
  return (
    fieldManager === 'kubectl' &&
    metadata.annotations?.[LAST_APPLIED] !== undefined &&
    (metadata.managedFields ?? []).some(({ manager }) => manager === CLIENT_SIDE_MANAGER)
  );
}

/** Why fields that the manifest lacks would stay, if that may come as a surprise. */
export function explainKeptFields({ metadata }: KubeObject, mode: ApplyMode): string | undefined {
  const appliers = (metadata.managedFields ?? []).flatMap(({ manager, operation, subresource }) =>
    operation === 'Apply' && !subresource && manager ? [manager] : [],
  );
  const isRecorded = metadata.annotations?.[LAST_APPLIED] !== undefined;
  if (mode.serverSide ? appliers.includes(mode.fieldManager) || isRecorded : isRecorded) return undefined;
  const stays = 'a field that the manifest lacks stays as it is';
  return appliers[0]
    ? `${appliers[0]} applied it server-side, so ${stays}; to plan as that would apply, add --server-side --field-manager ${appliers[0]}`
    : `It was not made by kubectl apply, so ${stays}`;
}

/** Throws an ApiError if the API server would refuse it. */
export function dryApply(
  client: KubeClient,
  resource: Resource,
  { manifest, live }: { manifest: KubeObject; live: KubeObject | undefined },
  mode: ApplyMode,
): Promise<KubeObject> {
  const { name, namespace } = manifest.metadata;
  const send = (method: 'POST' | 'PATCH', type: string, body: unknown, more = {}): Promise<KubeObject> => {
    const query = { dryRun: 'All', fieldValidation: 'Strict', fieldManager: CLIENT_SIDE_MANAGER, ...more };
    const path = pathOf(resource, { namespace, name: method === 'PATCH' ? name : undefined }, query);
    const headers = { 'content-type': `application/${type}` };
    return client.exchange(
      { method, path, headers, body: toJson(body), timeoutMs: TIMEOUT_MS },
      async (reply) => {
        const answer = parsed(await readText(reply.body));
        if (reply.statusCode >= 300 || !isRecord(answer)) throw new ApiError(reply.statusCode, answer);
        return answer as unknown as KubeObject;
      },
    );
  };
  if (!live) return send('POST', 'json', manifest);
  if (!mode.serverSide || isMigrating(live, mode))
    return send('PATCH', 'merge-patch+json', clientSidePatch(live, manifest));
  return send('PATCH', 'apply-patch+yaml', manifest, {
    fieldManager: mode.fieldManager,
    force: mode.forceConflicts,
  });
}
