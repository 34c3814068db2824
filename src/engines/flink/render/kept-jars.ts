// The guard copies a job's jar to the checkpoint store, so that a recovery does not depend on the jar's source.
// This file tells a launch's containers their part in that. The fetcher is the init container that downloads a jar.
//
//   own     to a guard whose pod runs the jar: get it from the store or the source, and keep it
//   defer   to that pod's fetcher: leave a jar of known digest to the guard
//   serve   to a guard whose JobManager is sent its jars: offer the kept ones on a port
//   remote  to a submitter's fetcher: ask that port
import type { IContainer, IEnvVar } from 'kubernetes-models/v1';
import {
  GUARD_ADDRESS_VARIABLE,
  JAR_HEADERS_VARIABLE,
  JAR_INSTRUCTION_VARIABLE,
  type JarInstruction,
  type OwnJar,
} from '../../../guard/jar-instruction.ts';
import { parentOf, under } from '../../../guard/location.ts';
import { nameOf } from '../../../guard/runs.ts';
import { literally } from '../../../schema/expansion.ts';
import { jarFetcherOf, servesJars } from '../model/jar.ts';
import { JAR_PORT, JAR_PORT_NAME } from '../model/ports.ts';
import {
  FETCH_CONTAINER,
  jarPolicyOf,
  PULL_SECRET_DIRECTORY,
  type HelperContainer,
} from './helper-containers.ts';
import type { RenderInput } from './input.ts';
import { withPod, type Workload } from './objects.ts';
import type { PodParts } from './pods.ts';
import { FETCHED_JAR } from './scripts.ts';

function withJarInstruction(
  container: IContainer,
  instruction: JarInstruction,
  more: IEnvVar[] = [],
): IContainer {
  const variable = { name: JAR_INSTRUCTION_VARIABLE, value: literally(JSON.stringify(instruction)) };
  return { ...container, env: [...(container.env ?? []), ...more, variable] };
}

/** A pod whose jar is kept must start even if its pull secret has gone. */
export function withOptionalSecret({ volumes, ...fetcher }: HelperContainer): HelperContainer {
  return {
    ...fetcher,
    volumes: volumes.map((each) =>
      each.secret ? { ...each, secret: { ...each.secret, optional: true } } : each,
    ),
  };
}

/**
 * Gives a guard's container the fetcher's mounts and the jar's address. The fetcher's volumes must be in its pod.
 * `digest` is this launch's jar, and `stable` the jar that a rollback would need.
 */
export function withJarSource(
  guard: IContainer,
  { container, volumes }: HelperContainer,
  { settings }: RenderInput,
  jar: Pick<OwnJar, 'store' | 'digest' | 'stable'>,
): IContainer {
  const mounts = container.volumeMounts?.filter(({ name }) => volumes.some((each) => each.name === name));
  return withJarInstruction(
    { ...guard, volumeMounts: [...(guard.volumeMounts ?? []), ...(mounts ?? [])] },
    {
      type: 'own',
      ...jar,
      file: FETCHED_JAR,
      pullSecret: PULL_SECRET_DIRECTORY,
      policy: jarPolicyOf(settings),
    },
    container.env?.filter(({ name }) => name === 'SPILLWAY_JAR' || name === JAR_HEADERS_VARIABLE),
  );
}

/** A job's own cluster serves that job's jars. A session cluster serves those of its namespace's session jobs. */
function servedStores({ model, launch: { guardRequest, sessionGuardRequest } }: RenderInput): {
  stores: string;
  job?: string;
} {
  if (guardRequest) return { stores: parentOf(guardRequest.store), job: nameOf(guardRequest.store) };
  // A session's store ends in <namespace>/<kind>/<name>/sessions/<uid>
  const namespace = (sessionGuardRequest?.store ?? '').split('/').slice(0, -4).join('/');
  return { stores: under(namespace, model.fields.phrases.sessionJobKind.toLowerCase()) };
}

/**
 * If jobs are submitted to the JobManager, its guard serves the kept jars. If the JobManager runs a jar that
 * Spillway downloads, its guard takes that download over from the fetcher.
 */
export function withKeptJars(parts: PodParts, input: RenderInput): PodParts {
  const { model, launch } = input;
  const { guard, fetcher } = parts;
  if (guard && servesJars(model)) {
    const container = withJarInstruction(guard.container, {
      type: 'serve',
      port: JAR_PORT,
      ...servedStores(input),
    });
    const ports = [{ name: JAR_PORT_NAME, containerPort: JAR_PORT }];
    return { ...parts, guard: { ...guard, container: { ...container, ports } } };
  }
  if (!guard || !fetcher || !launch.guardRequest || jarFetcherOf(model) !== 'spillway') return parts;
  const jar = { store: launch.guardRequest.store, stable: launch.stableJarDigest };
  return {
    ...parts,
    fetcher: {
      ...withOptionalSecret(fetcher),
      container: withJarInstruction(fetcher.container, { type: 'defer' }),
    },
    guard: { ...guard, container: withJarSource(guard.container, fetcher, input, jar) },
  };
}

/** Has a submitter's fetcher ask the JobManager's guard, since the submitter may lack the volumes or the identity to reach the store. */
export function withJarFromGuard(
  fetcher: HelperContainer | undefined,
  { model, launch }: RenderInput,
): HelperContainer | undefined {
  if (!fetcher || !launch.guardRequest || !servesJars(model)) return fetcher;
  const job = nameOf(launch.guardRequest.store);
  const instruction = { type: 'remote', port: JAR_PORT, job, stable: launch.stableJarDigest } as const;
  return { ...withOptionalSecret(fetcher), container: withJarInstruction(fetcher.container, instruction) };
}

/** `address` is the JobManager pod's own. The guard's port is on no Service, since a load balancer would publish it. */
export function withGuardAddress(submitter: Workload, address: string | undefined): Workload {
  const asks = ({ name, env }: IContainer): boolean =>
    name === FETCH_CONTAINER && Boolean(env?.some((each) => each.name === JAR_INSTRUCTION_VARIABLE));
  if (!address) return submitter;
  const withAddress = (each: IContainer): IContainer =>
    asks(each)
      ? { ...each, env: [...(each.env ?? []), { name: GUARD_ADDRESS_VARIABLE, value: address }] }
      : each;
  return withPod(submitter, (pod) => ({ ...pod, initContainers: pod.initContainers?.map(withAddress) }));
}
