// Before a running job is stopped, a short Job tries what the next launch newly depends on: its jar, its guard's
// image and store, and a savepoint that the spec names. A standby in another cluster runs the same Job.
import type { IContainer } from 'kubernetes-models/v1';
import type { Tenure } from '../../../contracts/handover.ts';
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { withSecretsMoved } from '../../../schema/secrets/secret-variables.ts';
import { checkJobOutcome } from '../check-job.ts';
import { STANDBY_MESSAGES } from '../lifecycle/handover.ts';
import type { LaunchTarget } from '../lifecycle/inputs.ts';
import { withRemedy, type NamedState } from '../lifecycle/named-state.ts';
import { mainContainerOf, type ClusterModel } from '../model/cluster.ts';
import { jarFetcherOf } from '../model/jar.ts';
import { HELPER_JOB_LABEL, LAUNCH_LABEL, launchOf, preflightName } from '../model/naming.ts';
import { renderSecret } from '../model/secrets.ts';
import { containerOf, reportOf } from '../pod-state.ts';
import { NOT_LAUNCHED } from '../references.ts';
import { portableVariables } from '../render/bridge.ts';
import { FETCH_CONTAINER, jarFetcher, type HelperContainer } from '../render/helper-containers.ts';
import { renderHelperJob } from '../render/helper-jobs.ts';
import { launchLabels, type RenderInput } from '../render/input.ts';
import { withJarSource, withOptionalSecret } from '../render/kept-jars.ts';
import { CONFIG_DIRECTORY } from '../render/scripts.ts';
import { renderSecretData, separateSecrets } from '../render/secrets.ts';
import { resourcesOf } from '../render/sizing.ts';
import { probeContainer, type StoreProbe } from '../render/store-probe.ts';
import { renderConfigMap } from '../render/workloads.ts';
import { firstRenderInput } from './first-launch.ts';
import { besideRunningPods } from './helper-job-claims.ts';
import { inheritedJarOf, type NextJar } from './next-jar.ts';
import type { ClusterObservation } from './observation.ts';
import { nextRevisionName } from './pending-launch.ts';
import { buildRenderInput, launchIdOf } from './revision.ts';
import { resolveSecretProperties } from './secret-properties.ts';

/** A check that must pass before the next launch. */
export interface Preflight {
  /** The check's Jobs, with the ConfigMap and the Secret that they mount. */
  children: KubeObject[];
  /** Why the check has failed, or that it is still running. */
  blockedBy?: Readiness;
  /** The digest of the jar that the check has downloaded. */
  jarDigest?: string;
  /** A digest of what a start check has proved. With that in status its pods can go, and pull nothing again. */
  checked?: string;
}

/** Downloads whatever is at the jar's address now, with no earlier digest to match. */
function freshFetcher(next: RenderInput): HelperContainer | undefined {
  // The Job has the JobManager's mounts, even for a submitter's jar. A store's credentials are the same for all pods.
  const fetcher = jarFetcher(next, next.model.jobManager, CONFIG_DIRECTORY);
  const env = fetcher?.container.env?.filter(({ name }) => name !== 'SPILLWAY_JAR_DIGEST');
  return fetcher && { ...fetcher, container: { ...fetcher.container, env } };
}

/** Has the store's probe also get the jar with this digest, as the launch would: from the store, or else its source. */
function probeWithJar(
  next: RenderInput,
  probe: IContainer,
  store?: string,
  jarDigest?: string,
): HelperContainer | undefined {
  const fetcher = jarFetcherOf(next.model) === 'spillway' && freshFetcher(next);
  if (!fetcher || !store || !jarDigest) return undefined;
  return {
    ...withOptionalSecret(fetcher),
    container: withJarSource(probe, fetcher, next, { store, digest: jarDigest }),
  };
}

interface CheckJob {
  /** The Job runs again when its key changes. */
  key: string;
  fetcher: HelperContainer | undefined;
  others: IContainer[];
  /** Gives the Job's node and volumes. The next launch's model if absent. */
  placedAs?: ClusterModel;
  /** How a failure's message starts, and what is reported until there is an outcome. */
  failing: string;
  pending: Readiness;
}

function planCheckJob(
  next: RenderInput,
  { key, fetcher, others, placedAs = next.model, failing, pending }: CheckJob,
  { liveChildren, now }: ClusterObservation,
): Preflight {
  const containers = [...(fetcher ? [fetcher.container] : []), ...others];
  const name = preflightName(next.model);
  // The id is a label, so it must not be a hash of any password.
  const sink = { secretName: name, prefix: '', values: {} };
  const { affinity = {} } = placedAs.jobManager.template.spec;
  const id = digest([key, affinity, containers.map((container) => withSecretsMoved(container, sink))], 32);
  const labels = { ...launchLabels(next), [LAUNCH_LABEL]: id, [HELPER_JOB_LABEL]: 'preflight' };
  const whole = {
    configMap: { ...renderConfigMap(next), metadata: { name, labels } },
    guard: renderHelperJob(placedAs, { name, labels, configMap: name }, containers, fetcher?.volumes),
  };
  const { objects, secrets } = separateSecrets(next, whole, name);
  const { properties = {} } = resolveSecretProperties(next.model, liveChildren);
  const secret =
    secrets && renderSecret(name, labels, renderSecretData(objects.configMap, secrets, properties));
  const children = [secret, objects.configMap, objects.guard].filter((child) => child !== undefined);
  const pod = liveChildren.preflightPods.find((each) => launchOf(each) === id);
  const names = containers.map((container) => container.name);
  const outcome = checkJobOutcome({ id, pod, containers: names }, liveChildren.children, failing, now);
  if (outcome === 'passed')
    return { children, jarDigest: reportOf(containerOf(pod, FETCH_CONTAINER)).digest };
  return { children, blockedBy: outcome ?? pending };
}

/** Undefined if the next launch depends on nothing new. A new store may hold no copy of a jar that stays the same. */
export function planPreflight(
  observation: ClusterObservation,
  { jar, probe, namedState }: { jar?: NextJar; probe?: StoreProbe; namedState?: NamedState },
): Preflight | undefined {
  const { cluster, assessment, liveChildren, settings } = observation;
  const revision = nextRevisionName(assessment.name, cluster.state.revision);
  const next = buildRenderInput(cluster, { revision, id: launchIdOf(cluster, revision) }, settings);
  const prober = probe && probeContainer(next.model, probe);
  const provider = prober && probeWithJar(next, prober, probe.store, jar?.digest);
  const fetcher = jar?.isNew ? freshFetcher(next) : provider;
  if (!fetcher && !probe) return undefined;
  const locations = [probe?.store, probe?.state].filter((location) => location !== undefined);
  const check = {
    key: next.launch.id,
    fetcher,
    others: prober && !provider ? [prober] : [],
    placedAs: besideRunningPods(next.model, locations, liveChildren),
    failing: NOT_LAUNCHED,
    pending: reconciling('Preflight', "Checking the new spec's jar, savepoint and checkpoint store"),
  };
  const { blockedBy, ...preflight } = planCheckJob(next, check, observation);
  return { ...preflight, blockedBy: blockedBy && withRemedy(blockedBy, namedState) };
}

/** Checks that this cluster could take the job over: its image, its jar, and the store that it runs with now. */
export function planStandbyCheck(
  observation: ClusterObservation,
  guard: LaunchTarget['guard'],
  { check = '', legacy }: Tenure,
): Preflight {
  const { cluster, settings } = observation;
  const { image, jobManager } = cluster.model;
  const { env, envFrom, volumeMounts } = mainContainerOf(jobManager);
  const next = firstRenderInput(cluster, settings);
  const flink: IContainer = {
    name: 'flink',
    image: image.name,
    imagePullPolicy: image.pullPolicy,
    command: ['bash', '-c', 'exit 0'],
    resources: resourcesOf(jobManager),
    // The kubelet starts no container whose Secrets and ConfigMaps are missing.
    env: env && portableVariables(jobManager),
    envFrom,
    volumeMounts,
  };
  const probe = guard && probeContainer(next.model, { ...guard, run: legacy?.run });
  const provider = probe && probeWithJar(next, probe, guard.store, inheritedJarOf(cluster));
  const others = [flink, ...(probe && !provider ? [probe] : [])];
  const key = `${next.launch.id}/${check}`;
  return planCheckJob(
    next,
    { key, fetcher: provider ?? freshFetcher(next), others, ...STANDBY_MESSAGES },
    observation,
  );
}
