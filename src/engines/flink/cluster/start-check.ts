// Whether the pods of a new spec could start, found out while the old ones run. The API server says which
// objects exist. Only what it cannot say costs a pod: whether a new image pulls, and whether a key is there.
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { digest, sameJson, toJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { describePodProblem, stuckStepOf } from '../../../kube/pods.ts';
import { ownerLabels } from '../../../runtime/children/ownership.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { HELPER_JOB_LABEL, LAUNCH_LABEL, launchOf, preflightName, selectorLabels } from '../model/naming.ts';
import {
  listPodNeeds,
  pullSecretsOf,
  referencesOf,
  type PodImage,
  type PodRole,
} from '../model/pod-needs.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { containerOf, type Pod } from '../pod-state.ts';
import { podlessJob } from '../podless-job.ts';
import { isKeyInDoubt, missingReferences, NOT_LAUNCHED, referenceProblems } from '../references.ts';
import {
  CHECK_PASSED,
  checkContainerName,
  checkPlacementOf,
  startCheckJob,
  type StartCheck,
} from '../render/start-check.ts';
import type { SpecAssessment } from './assess-spec.ts';
import type { LiveChildren } from './live-children.ts';

const JOB_SUFFIXES: Record<PodRole, string> = { jobManager: 'jm', taskManager: 'tm', job: 'job' };

export interface StartOutlook {
  children: KubeObject[];
  blockedBy?: Readiness;
  /** Stands for what pods have proved. With that in status they can go, and pull nothing again. */
  checked?: string;
}

interface Site {
  assessment: SpecAssessment;
  liveChildren: LiveChildren;
  now: number;
}

const imageKey = ({ name, pullPolicy }: PodImage, placement: object): string =>
  toJson([name, pullPolicy ?? '', placement]);

function imageKeysOf(spec: ClusterSpec): string[] {
  return listPodNeeds(spec).flatMap((pod) =>
    pod.images.map((image) => imageKey(image, checkPlacementOf(spec, pod))),
  );
}

/** One for each placement that has anything to prove. */
function checksFor(spec: ClusterSpec, { assessment, liveChildren }: Site): StartCheck[] {
  const { referencedObjects, stableSpec } = liveChildren;
  // A revision that is still on trial has proved nothing, and neither has one whose pull secret has gone.
  const hasPullSecrets = referenceProblems(pullSecretsOf(spec), referencedObjects).length === 0;
  const proven = stableSpec ?? (assessment.knowsRunning ? assessment.running : undefined);
  const covered = new Set(proven && hasPullSecrets ? imageKeysOf(proven) : []);
  const isFirst = (key: string): boolean => !covered.has(key) && Boolean(covered.add(key));

  const checks: StartCheck[] = [];
  for (const pod of listPodNeeds(spec)) {
    const placement = checkPlacementOf(spec, pod);
    const images = pod.images.filter((image) => isFirst(imageKey(image, placement)));
    const keys = pod.references.filter(
      (each) =>
        isKeyInDoubt(each, referencedObjects) && isFirst(toJson([each.kind, each.name, each.key ?? ''])),
    );
    const alike = checks.find((check) => sameJson(check.placement, placement));
    if (alike) Object.assign(alike, { images: [...alike.images, ...images], keys: [...alike.keys, ...keys] });
    else if (images.length + keys.length > 0) checks.push({ pod, placement, images, keys });
  }
  return checks.map((check) =>
    check.images.length > 0 ? check : { ...check, images: check.pod.images.slice(0, 1) },
  );
}

/** The kubelet alternates between words for a failed pull, so the message has none of them. */
function imageReadiness(
  { name, field }: PodImage,
  reason: string,
  pod: Pod,
  secretProblems: string[],
): Readiness {
  const problem =
    {
      InvalidImageName: 'is not a valid name; correct it',
      ErrImageNeverPull:
        'is not on the node, and its pull policy is Never; correct the name, or change the policy',
    }[reason] ??
    `cannot be pulled; correct the name, push the image, or put the registry's login in spec.image.pullSecrets. The Events of pod ${pod.metadata.name} have the registry's answer`;
  return stalled(
    'ImageUnavailable',
    [NOT_LAUNCHED, `${field}: image ${name} ${problem}`, ...secretProblems].join('. '),
  );
}

function outcomeOf(check: StartCheck, pod: Pod, secretProblems: string[]): Readiness | 'passed' | undefined {
  const unplaced = describePodProblem(pod, []);
  if (unplaced)
    return stalled(
      'PreflightFailed',
      `${NOT_LAUNCHED}, because no node takes a pod that is placed as spec.${check.pod.role} says; correct that, or add a node. It is ${unplaced}`,
    );
  const outcomes = check.images.map((image, i) => {
    const { state = {} } = containerOf(pod, checkContainerName(i)) ?? {};
    const { reason = '', message = '' } = state.waiting ?? {};
    if (stuckStepOf({ state }) === 'pull') return imageReadiness(image, reason, pod, secretProblems);
    const lacking = check.keys.find(({ kind, name, key }) => {
      const [, missing, holder] = /find key (\S+) in (\w+ \S+)/.exec(message) ?? [];
      return missing === key && holder === `${kind} ${pod.metadata.namespace}/${name}`;
    });
    if (!lacking) return message.includes(CHECK_PASSED) || state.terminated ? 'passed' : undefined;
    const { field, kind, name, key } = lacking;
    return missingReferences([`${field}: ${kind} ${name} has no key ${key}; add it, or name another`]);
  });
  const failure = outcomes.find((outcome) => typeof outcome === 'object');
  return failure ?? (outcomes.every((outcome) => outcome === 'passed') ? 'passed' : undefined);
}

export function planStartCheck(cluster: FlinkCluster, site: Site): StartOutlook {
  const { metadata, spec, status } = cluster;
  const { assessment, liveChildren, now } = site;
  const missing = missingReferences(referenceProblems(referencesOf(spec), liveChildren.referencedObjects));
  if (missing) return { children: [], blockedBy: missing };
  const checks = checksFor(spec, site);
  if (checks.length === 0) return { children: [] };

  const idOf = ({ placement, images, keys }: StartCheck): string =>
    digest([assessment.name, placement, images, keys], 32);
  const checked = digest(checks.map(idOf), 12);
  if (status?.revision?.checked === checked) return { children: [], checked };

  const secretProblems = referenceProblems(pullSecretsOf(spec), liveChildren.referencedObjects);
  const trials = checks.map((check) => {
    const id = idOf(check);
    const labels = {
      ...selectorLabels(metadata.name),
      ...ownerLabels(cluster),
      [LAUNCH_LABEL]: id,
      [HELPER_JOB_LABEL]: 'preflight',
    };
    const name = `${preflightName(metadata.name)}-${JOB_SUFFIXES[check.pod.role]}`;
    const pod = liveChildren.preflightPods.find(
      (each) => launchOf(each) === id && !each.metadata.deletionTimestamp,
    );
    return {
      job: startCheckJob(name, labels, check),
      outcome: pod
        ? outcomeOf(check, pod, secretProblems)
        : podlessJob(liveChildren.children, id, NOT_LAUNCHED, now),
    };
  });
  if (trials.every(({ outcome }) => outcome === 'passed')) return { children: [], checked };
  const images = [...new Set(checks.flatMap((check) => check.images.map(({ name }) => name)))].join(', ');
  return {
    children: trials.map(({ job }) => job),
    blockedBy:
      trials.map(({ outcome }) => outcome).find((outcome) => typeof outcome === 'object') ??
      reconciling('Preflight', `Checking that the new pods can start, with ${images}`),
  };
}
