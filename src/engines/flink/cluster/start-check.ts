// Whether the pods of a new spec could start, found out while the old ones run. The API server says which
// objects exist. Only what it cannot say costs a pod: whether a new image pulls, and whether a key is there.
import { describePodProblem, stuckStepOf, type Pod } from '../../../kube/pods.ts';
import { ownerLabels } from '../../../runtime/children/ownership.ts';
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { digest, sameJson, toJson } from '../../../schema/json.ts';
import { podlessJob } from '../check-job.ts';
import type { ClusterModel, PodModel } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import { HELPER_JOB_LABEL, LAUNCH_LABEL, launchOf, preflightName, selectorLabels } from '../model/naming.ts';
import { listPodNeeds, pullSecretsOf, referencesOf, type PodImage } from '../model/pod-needs.ts';
import { containerOf } from '../pod-state.ts';
import { isKeyInDoubt, missingReferences, NOT_LAUNCHED, referenceProblems } from '../references.ts';
import {
  CHECK_PASSED,
  checkContainerName,
  checkPlacementOf,
  startCheckJob,
  type StartCheck,
} from '../render/start-check.ts';
import type { ClusterObservation } from './observation.ts';
import type { Preflight } from './preflight.ts';

const JOB_SUFFIXES = { jobmanager: 'jm', taskmanager: 'tm', submitter: 'job' };

const imageKey = ({ name, pullPolicy }: PodImage, placement: object): string =>
  toJson([name, pullPolicy ?? '', placement]);

function listImageKeys(model: ClusterModel): string[] {
  return listPodNeeds(model).flatMap(({ pod, images }) =>
    images.map((image) => imageKey(image, checkPlacementOf(pod))),
  );
}

/** The checks to run: one for each placement of pods that has an image or a key that is not yet proven. */
function listChecks({ cluster: { model }, assessment, liveChildren }: ClusterObservation): StartCheck[] {
  const { referencedObjects, stableModel } = liveChildren;
  // A revision that is still on trial has proved nothing, and neither has one whose pull secret has gone.
  const hasPullSecrets = referenceProblems(pullSecretsOf(model), referencedObjects).length === 0;
  const proven = stableModel ?? (assessment.knowsRunning ? assessment.running : undefined);
  const covered = new Set(proven && hasPullSecrets ? listImageKeys(proven) : []);
  const isFirst = (key: string): boolean => !covered.has(key) && Boolean(covered.add(key));

  const checks: StartCheck[] = [];
  for (const needs of listPodNeeds(model)) {
    const placement = checkPlacementOf(needs.pod);
    const images = needs.images.filter((image) => isFirst(imageKey(image, placement)));
    const keys = needs.references.filter(
      (each) =>
        isKeyInDoubt(each, referencedObjects) && isFirst(toJson([each.kind, each.name, each.key ?? ''])),
    );
    const alike = checks.find((check) => sameJson(check.placement, placement));
    if (alike) Object.assign(alike, { images: [...alike.images, ...images], keys: [...alike.keys, ...keys] });
    else if (images.length + keys.length > 0) checks.push({ needs, placement, images, keys });
  }
  return checks.map((check) =>
    check.images.length > 0 ? check : { ...check, images: check.needs.images.slice(0, 1) },
  );
}

/** The kubelet alternates between words for a failed pull, so the message has none of them. */
function describeImageProblem(
  { name, field }: PodImage,
  reason: string,
  pod: Pod,
  { fields }: PodModel,
): string {
  const problem =
    {
      InvalidImageName: 'is not a valid name; correct it',
      ErrImageNeverPull:
        'is not on the node, and its pull policy is Never; correct the name, or change the policy',
    }[reason] ??
    `cannot be pulled; correct the name, push the image, or put the registry's login in ${fieldName(fields.pullSecrets)}. The Events of pod ${pod.metadata.name} have the registry's answer`;
  return `${field}: image ${name} ${problem}`;
}

function findOutcome(
  check: StartCheck,
  pod: Pod,
  secretProblems: string[],
): Readiness | 'passed' | undefined {
  const unplaced = describePodProblem(pod, []);
  if (unplaced)
    return stalled(
      'PreflightFailed',
      `${NOT_LAUNCHED}, because no node takes a pod that is placed as ${fieldName(check.needs.pod.fields.root)} says; correct that, or add a node. It is ${unplaced}`,
    );
  const outcomes = check.images.map((image, i) => {
    const { state = {} } = containerOf(pod, checkContainerName(i)) ?? {};
    const { reason = '', message = '' } = state.waiting ?? {};
    if (stuckStepOf({ state }) === 'pull') {
      const problem = describeImageProblem(image, reason, pod, check.needs.pod);
      return stalled('ImageUnavailable', [NOT_LAUNCHED, problem, ...secretProblems].join('. '));
    }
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

export function planStartCheck(observation: ClusterObservation): Preflight {
  const { cluster, assessment, liveChildren, now } = observation;
  const { model, state } = cluster;
  const missing = missingReferences(referenceProblems(referencesOf(model), liveChildren.referencedObjects));
  if (missing) return { children: [], blockedBy: missing };
  const checks = listChecks(observation);
  if (checks.length === 0) return { children: [] };

  const idOf = ({ placement, images, keys }: StartCheck): string =>
    digest([assessment.name, placement, images, keys], 32);
  const checked = digest(checks.map(idOf), 12);
  if (state.revision?.checked === checked) return { children: [], checked };

  const secretProblems = referenceProblems(pullSecretsOf(model), liveChildren.referencedObjects);
  const results = checks.map((check) => {
    const id = idOf(check);
    const labels = {
      ...selectorLabels(model),
      ...ownerLabels(cluster),
      [LAUNCH_LABEL]: id,
      [HELPER_JOB_LABEL]: 'preflight',
    };
    const name = `${preflightName(model)}-${JOB_SUFFIXES[check.needs.role]}`;
    const pod = liveChildren.preflightPods.find(
      (each) => launchOf(each) === id && !each.metadata.deletionTimestamp,
    );
    return {
      job: startCheckJob(name, labels, check),
      outcome: pod
        ? findOutcome(check, pod, secretProblems)
        : podlessJob(liveChildren.children, id, NOT_LAUNCHED, now),
    };
  });
  if (results.every(({ outcome }) => outcome === 'passed')) return { children: [], checked };
  const images = [...new Set(checks.flatMap((check) => check.images.map(({ name }) => name)))].join(', ');
  return {
    children: results.map(({ job }) => job),
    blockedBy:
      results.map(({ outcome }) => outcome).find((outcome) => typeof outcome === 'object') ??
      reconciling('Preflight', `Checking that the new pods can start, with ${images}`),
  };
}
