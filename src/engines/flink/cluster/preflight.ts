// Before a running job is given up, a short Job tries what the next launch newly depends on: its jar, its
// guard's image and store, and a savepoint that the spec names. A standby in another cluster runs the same Job.
import type { IContainer } from 'kubernetes-models/v1';
import type { Tenure } from '../../../contracts/handover.ts';
import { STANDBY_MESSAGES } from '../lifecycle/handover.ts';
import { resourcesOf } from '../render/sizing.ts';
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { withRemedy, type NamedState } from '../lifecycle/named-state.ts';
import type { LaunchTarget } from '../lifecycle/inputs.ts';
import { jarFetcherOf } from '../model/jar.ts';
import { HELPER_JOB_LABEL, LAUNCH_LABEL, preflightName } from '../model/naming.ts';
import { renderSecret } from '../model/secrets.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { containerOf, helperJobOutcome, reportOf } from '../pod-state.ts';
import { podlessJob } from '../podless-job.ts';
import {
  FETCH_CONTAINER,
  jarFetcher,
  storeProbe,
  type HelperContainer,
} from '../render/helper-containers.ts';
import { NOT_LAUNCHED } from '../references.ts';
import { launchLabels, type RenderInput } from '../render/input.ts';
import { renderHelperJob } from '../render/helper-jobs.ts';
import { providingJar, withOptionalSecret } from '../render/kept-jars.ts';
import { probeContainer, type StoreProbe } from '../render/store-probe.ts';
import { CONFIG_DIRECTORY } from '../render/scripts.ts';
import { withSecretsMoved } from '../../../schema/secrets/secret-variables.ts';
import { renderSecretData, separateSecrets } from '../render/secrets.ts';
import { configMap } from '../render/workloads.ts';
import { besideRunningPods } from './helper-job-claims.ts';
import type { LiveChildren } from './live-children.ts';
import { resolveSecretProperties } from './secret-properties.ts';

export interface Preflight {
  children: KubeObject[];
  blockedBy?: Readiness;
  jarDigest?: string;
  /** As in a `StartOutlook`. */
  checked?: string;
}

interface Site {
  liveChildren: LiveChildren;
  now: number;
}

interface Novelties {
  isNewJar: boolean;
  /** Of a jar that stays. A store that is probed may be new, and so hold no copy of it. */
  jarDigest?: string;
  probe: StoreProbe | undefined;
  state: NamedState | undefined;
}

/** Whatever is at the address now is the jar; no earlier digest binds it. */
function freshFetcher(next: RenderInput): HelperContainer | undefined {
  // A submitter's jar is read with the submitter's mounts, but credentials there are for the whole job.
  const fetcher = jarFetcher(next, next.spec.jobManager, CONFIG_DIRECTORY);
  const env = fetcher?.container.env?.filter(({ name }) => name !== 'SPILLWAY_JAR_DIGEST');
  return fetcher && { ...fetcher, container: { ...fetcher.container, env } };
}

/** A store's probe that also gets that jar as the launch would: the copy kept there, or else the source's. */
function probeWithJar(
  next: RenderInput,
  probe: IContainer,
  store?: string,
  jarDigest?: string,
): HelperContainer | undefined {
  const fetcher = jarFetcherOf(next.spec) === 'spillway' && freshFetcher(next);
  if (!fetcher || !store || !jarDigest) return undefined;
  return {
    ...withOptionalSecret(fetcher),
    container: providingJar(probe, fetcher, next, { store, digest: jarDigest }),
  };
}

interface Trial {
  /** A new one runs the errand again. */
  key: string;
  fetcher: HelperContainer | undefined;
  others: IContainer[];
  /** Says where it runs, and with which volumes. The next launch's spec if absent. */
  site?: ClusterSpec;
  /** How a failure's message starts, and what is said until there is an outcome. */
  failing: string;
  pending: Readiness;
}

function planCheckJob(
  next: RenderInput,
  { key, fetcher, others, site = next.spec, failing, pending }: Trial,
  { liveChildren, now }: Site,
): Preflight {
  const containers = [...(fetcher ? [fetcher.container] : []), ...others];
  const name = preflightName(next.name);
  // The id is a label, so it must not be a hash of any password.
  const sink = { secretName: name, prefix: '', values: {} };
  const id = digest(
    [key, site.jobManager.affinity ?? {}, containers.map((container) => withSecretsMoved(container, sink))],
    32,
  );
  const labels = { ...launchLabels(next), [LAUNCH_LABEL]: id, [HELPER_JOB_LABEL]: 'preflight' };
  const whole = {
    configMap: { ...configMap(next), metadata: { name, labels } },
    guard: renderHelperJob(site, { name, labels, configMap: name }, containers, fetcher?.volumes),
  };
  const { objects, secrets } = separateSecrets(next, whole, name);
  const { properties = {} } = resolveSecretProperties(next.spec, liveChildren);
  const secret =
    secrets && renderSecret(name, labels, renderSecretData(objects.configMap, secrets, properties));
  const children = [secret, objects.configMap, objects.guard].filter((child) => child !== undefined);
  const pod = liveChildren.preflightPods.find(({ metadata }) => metadata.labels?.[LAUNCH_LABEL] === id);
  const outcome = helperJobOutcome(
    pod,
    containers.map((container) => container.name),
    failing,
  );
  if (outcome === 'passed')
    return { children, jarDigest: reportOf(containerOf(pod, FETCH_CONTAINER)).digest };
  const refused = pod ? undefined : podlessJob(liveChildren.children, id, failing, now);
  return { children, blockedBy: outcome ?? refused ?? pending };
}

export function planPreflight(next: RenderInput, news: Novelties, site: Site): Preflight | undefined {
  const { probe, state } = news;
  const prober = probe && probeContainer(next.spec, probe);
  const provider = prober && probeWithJar(next, prober, probe.store, news.jarDigest);
  const fetcher = news.isNewJar ? freshFetcher(next) : provider;
  if (!fetcher && !probe) return undefined;
  const locations = [probe?.store, probe?.state].filter((location) => location !== undefined);
  const trial = {
    key: next.launch.id,
    fetcher,
    others: prober && !provider ? [prober] : [],
    site: besideRunningPods(next.name, next.spec, locations, site.liveChildren),
    failing: NOT_LAUNCHED,
    pending: reconciling('Preflight', "Checking the new spec's jar, savepoint and checkpoint store"),
  };
  const { blockedBy, ...preflight } = planCheckJob(next, trial, site);
  return { ...preflight, blockedBy: blockedBy && withRemedy(blockedBy, state) };
}

/** Whether this cluster could take the job over: its image, its jar, and the store that it runs with now. */
export function planStandbyCheck(
  next: RenderInput,
  { guard, keptJar }: { guard: LaunchTarget['guard']; keptJar?: string },
  { check = '', legacy }: Tenure,
  site: Site,
): Preflight {
  const { image, jobManager } = next.spec;
  const flink: IContainer = {
    name: 'flink',
    image: image.name,
    imagePullPolicy: image.pullPolicy,
    command: ['bash', '-c', 'exit 0'],
    resources: resourcesOf(jobManager),
    // The kubelet starts no container whose Secrets and ConfigMaps are missing.
    env: next.spec.envVars?.filter(({ valueFrom }) => !valueFrom?.resourceFieldRef),
    envFrom: next.spec.envFrom,
    volumeMounts: jobManager.volumeMounts,
  };
  const probe = guard && storeProbe(next.spec, guard, legacy?.run);
  const provider = probe && probeWithJar(next, probe, guard.store, keptJar);
  const others = [flink, ...(probe && !provider ? [probe] : [])];
  const key = `${next.launch.id}/${check}`;
  return planCheckJob(
    next,
    { key, fetcher: provider ?? freshFetcher(next), others, ...STANDBY_MESSAGES },
    site,
  );
}
