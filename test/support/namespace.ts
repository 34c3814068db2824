import { randomBytes } from 'node:crypto';
import { kubectl } from '../../sandbox/kubectl.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { findAccess } from '../../src/kube/access.ts';
import { KubeClient, pathOf } from '../../src/kube/client.ts';
import * as builtIn from '../../src/kube/resources.ts';
import { readText } from '../../src/kube/transport.ts';
import { KINDS } from '../../src/operator/kinds.ts';
import { parseJson, toJson } from '../../src/schema/json.ts';
import { expectSoundStatus } from './conditions.ts';

const RESOURCES = [...KINDS.map(({ resource }) => resource), ...Object.values(builtIn)];

export type Namespace = Awaited<ReturnType<typeof openNamespace>>;

/** A new namespace, with a user's access to it. */
export async function openNamespace(kubeconfig: string, name = `test-${randomBytes(4).toString('hex')}`) {
  const client = new KubeClient(await findAccess(kubeconfig, undefined), { timeoutMs: 30_000 });
  const resourceOf = (kind: string) => RESOURCES.find((resource) => resource.kind === kind)!;
  const call = (args: string[], input?: string) =>
    kubectl(kubeconfig, ['-n', name, ...args], { input, timeoutMs: 330_000 });

  // Writes use a field manager of their own, since the operator treats fields that carry its name as its own.
  async function write(method: 'POST' | 'PATCH', kind: string, target: object, body: unknown): Promise<any> {
    const path = pathOf(
      resourceOf(kind),
      { namespace: name, ...target },
      { fieldManager: 'user', fieldValidation: 'Strict' },
    );
    const patchType = Array.isArray(body) ? 'application/json-patch+json' : 'application/merge-patch+json';
    const headers = { 'content-type': method === 'POST' ? 'application/json' : patchType };
    return client.exchange(
      { method, path, headers, body: toJson(body), timeoutMs: 30_000 },
      async (reply) => {
        const text = await readText(reply.body);
        if (reply.statusCode >= 300) throw new Error(text);
        return parseJson(text);
      },
    );
  }

  // Not through kubectl, which would cost a process for each test. A hub may have made the namespace already.
  await write(
    'POST',
    'Namespace',
    { namespace: undefined },
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
  ).catch((error: Error) => {
    if (!error.message.includes('"reason":"AlreadyExists"')) throw error;
  });

  const get = (kind: string, object: string): Promise<any> =>
    client.get(resourceOf(kind), { namespace: name, name: object });
  const list = async (kind: string, labelSelector?: string): Promise<any[]> =>
    (await client.list(resourceOf(kind), name, { labelSelector })).items;

  /** Waits until the object satisfies the test, and returns it. */
  function until(
    kind: string,
    object: string,
    test: (found: any) => unknown,
    timeoutMs = 60_000,
  ): Promise<any> {
    const probe = async () => {
      const found = await get(kind, object);
      if (found && test(found)) return found;
      throw new Error(found ? toJson(found.status ?? found) : 'it does not exist');
    };
    return waitFor(`${kind} ${object}: ${test.toString()}`, probe, { timeoutMs, intervalMs: 100 });
  }

  return {
    name,
    kubeconfig,
    kubectl: call,
    get,
    list,
    until,
    create: (object: any) => write('POST', object.kind, {}, object),
    patch: (kind: string, object: string, patch: unknown, subresource?: string) =>
      write('PATCH', kind, { name: object, subresource }, patch),
    async remove(kind: string, object: string, graceSeconds?: number) {
      await client.delete(resourceOf(kind), (await get(kind, object)).metadata, graceSeconds);
    },
    gone: (kind: string, object: string, timeoutMs = 60_000) =>
      waitFor(`${kind} ${object} to go`, async () => !(await get(kind, object)), {
        timeoutMs,
        intervalMs: 100,
      }),
    /** Waits until Ready has one of these reasons for the present spec. */
    async reaches(object: string, reason: string | string[], timeoutMs?: number, kind = 'FlinkCluster') {
      const hasReason = ({ metadata, status }: any) =>
        status?.observedGeneration === metadata.generation &&
        status.conditions.some(
          (condition: any) => condition.type === 'Ready' && [reason].flat().includes(condition.reason),
        );
      hasReason.toString = () => `reason ${String(reason)}`;
      const found = await until(kind, object, hasReason, timeoutMs);
      expectSoundStatus(found);
      return found;
    },
    /** Waits for an Event, and returns all of the object's. */
    events: (object: string, reason: string) =>
      waitFor(`a ${reason} event`, async () => {
        const events = (await list('Event')).filter(({ involvedObject }) => involvedObject.name === object);
        return events.some((event) => event.reason === reason) && events;
      }),
    close: () => client.close(),
  };
}
