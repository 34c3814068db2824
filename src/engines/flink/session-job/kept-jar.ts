// A session job's jars in its store, which the operator reaches through the guard of its session cluster.
import type { IPodSpec } from 'kubernetes-models/v1';
import { nameOf } from '../../../guard/runs.ts';
import type { JarFolder } from '../../../jars/kept-jars.ts';
import { remoteFolder } from '../../../jars/remote-folder.ts';
import type { Pod } from '../../../kube/pods.ts';
import { PODS } from '../../../kube/resources.ts';
import { JAR_PORT_NAME } from '../model/ports.ts';
import { addressOf, startOf } from '../pod-state.ts';
import type { SessionJob } from './adapter.ts';
import type { SessionJobContext } from './session.ts';

/** Undefined if the job has no guard, or no JobManager runs with one beside it. */
export async function keptJarsOf(
  { metadata, state }: SessionJob,
  context: SessionJobContext,
): Promise<JarFolder | undefined> {
  const { namespace = '' } = metadata;
  const [store, session] = [state.job?.guard?.store, state.session?.name];
  if (!store || !session) return undefined;
  const { service, podSelector: labelSelector } = context.host.locateJobManager(session);
  const { items } = await context.read.list<Pod & { spec?: IPodSpec }>(PODS, namespace, { labelSelector });
  const pod = items.find((each) => startOf(each) && !each.metadata.deletionTimestamp);
  const port = pod?.spec?.containers
    .flatMap(({ ports = [] }) => ports)
    .find(({ name }) => name === JAR_PORT_NAME);
  if (!port) return undefined;
  const guard = {
    namespace,
    name: service,
    port: port.containerPort,
    pod: addressOf(pod),
  };
  return remoteFolder(nameOf(store), (request) => context.callService(guard, request));
}
