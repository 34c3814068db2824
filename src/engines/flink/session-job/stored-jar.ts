// Downloads a jar from the pod that reads it out of one of Flink's file systems. jar-reader.ts makes that pod.
import { READER_PORT } from '../../../guard/jar-instruction.ts';
import type { JarSource } from '../../../jars/fetch.ts';
import { PART_BYTES } from '../../../jars/kept-jars.ts';
import { JarPending, JarProblem } from '../../../jars/problem.ts';
import type { Pod } from '../../../kube/pods.ts';
import type { ServiceReply } from '../../../kube/service-route.ts';
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import { checkJobOutcome } from '../check-job.ts';
import { NO_IMAGE } from '../lifecycle/guard-request.ts';
import { launchOf } from '../model/naming.ts';
import { addressOf, containerOf } from '../pod-state.ts';
import { GUARD_CONTAINER } from '../render/helper-containers.ts';
import type { SessionJob } from './adapter.ts';
import type { SessionJobContext } from './session.ts';

const PART_TIMEOUT_MS = 60_000;

/** Labels the reader of one location, and is its key. */
export const readerIdOf = ({ metadata }: SessionJob, location: string): string =>
  digest([metadata.uid ?? '', location], 32);

export const jarReadiness = (problem: JarProblem): Readiness =>
  problem instanceof JarPending
    ? reconciling('Preflight', problem.message)
    : stalled(problem.reason, problem.message);

/** `ask` gets one part from the reader. */
export async function* readParts(
  location: string,
  ask: (part: number) => Promise<ServiceReply>,
): AsyncGenerator<Buffer> {
  for (let part = 0, size = PART_BYTES; size === PART_BYTES; part++) {
    const { statusCode, text } = await ask(part).catch(() => ({ statusCode: 0, text: '' }));
    if (statusCode === 404 && !text)
      throw new JarProblem(
        'JarNotFound',
        `There is no jar at ${location}; publish it, or correct the address.`,
      );
    if (statusCode !== 200)
      throw new JarProblem(
        'JarUnreachable',
        statusCode === 502
          ? `${text} The session cluster's own file systems and credentials are used; check them.`
          : `The pod that reads ${location} does not answer; let the operator reach its port ${READER_PORT}.`,
      );
    const bytes = Buffer.from(text, 'base64');
    size = bytes.length;
    yield bytes;
  }
}

/** Fails with a JarPending until that location's reader is up. */
export function openJarReader(location: string, job: SessionJob, context: SessionJobContext): JarSource {
  const failing = `The jar at ${location} cannot be read`;
  if (context.settings.guardImage === NO_IMAGE)
    throw new JarProblem(
      'JarUnreachable',
      `${failing}; run the operator with a --guard-image, or serve it over https.`,
    );
  const id = readerIdOf(job, location);
  const children = context.children.of(job).filter((child) => !child.metadata.deletionTimestamp);
  const pod: Pod | undefined = children.findLast((child) => child.kind === 'Pod' && launchOf(child) === id);
  const address = containerOf(pod, GUARD_CONTAINER)?.ready && addressOf(pod);
  if (!address) {
    const outcome = checkJobOutcome(
      { id, pod, containers: [GUARD_CONTAINER] },
      children,
      failing,
      context.now(),
    );
    throw typeof outcome === 'object'
      ? new JarProblem('JarUnreachable', outcome.message)
      : new JarPending(`Starting a pod that reads the jar at ${location}`);
  }
  const reader = {
    namespace: job.metadata.namespace ?? '',
    name: address.name,
    port: READER_PORT,
    pod: address,
  };
  const ask = (part: number): Promise<ServiceReply> =>
    context.callService(reader, { method: 'GET', path: `/${id}/${part}`, timeoutMs: PART_TIMEOUT_MS });
  return { type: 'stream', subject: location, read: () => readParts(location, ask) };
}
