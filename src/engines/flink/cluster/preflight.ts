// Before a running job is given up, a short Job tries what the next launch newly depends on: its jar, and
// its guard's image and store.
import { reconciling, stalled, type Verdict } from '../../../api/conditions.ts';
import { digest, sameJson } from '../../../api/json.ts';
import type { KubeObject } from '../../../api/object.ts';
import type { Candidate } from '../job/situation.ts';
import { ERRAND_LABEL, LAUNCH_LABEL, preflightName } from '../model/names.ts';
import { containerOf, reportOf, troubleOf } from '../pod-state.ts';
import { FETCH_CONTAINER, guardContainer, jarFetcher } from '../render/attendants.ts';
import { launchLabels, type Blueprint } from '../render/blueprint.ts';
import { errandJob } from '../render/errands.ts';
import { CONFIG_DIRECTORY } from '../render/scripts.ts';
import { configMap } from '../render/workloads.ts';
import type { Inventory } from './inventory.ts';

export interface Preflight {
  children: KubeObject[];
  obstacle?: Verdict;
  jarDigest?: string;
}

export interface Novelties {
  isNewJar: boolean;
  guard: Candidate['guard'];
  provenGuard: Candidate['guard'];
}

export function preflightOf(next: Blueprint, news: Novelties, inventory: Inventory): Preflight | undefined {
  const { spec } = next;
  const { guard, provenGuard } = news;
  // A submitter's jar is read with the submitter's mounts, but credentials there are for the whole job.
  const fetcher = news.isNewJar ? jarFetcher(next, spec.jobManager, CONFIG_DIRECTORY) : undefined;
  const isNewGuard = guard && !sameJson(guard, provenGuard);
  const containers = [
    // Whatever is at the address now is the jar; no earlier digest binds it.
    ...(fetcher
      ? [
          {
            ...fetcher.container,
            env: fetcher.container.env?.filter(({ name }) => name !== 'SPILLWAY_JAR_DIGEST'),
          },
        ]
      : []),
    ...(isNewGuard ? [guardContainer(spec, guard.image, ['probe', CONFIG_DIRECTORY, guard.store])] : []),
  ];
  if (containers.length === 0) return undefined;

  const name = preflightName(next.name);
  const id = digest([next.launch.id, containers], 32);
  const labels = { ...launchLabels(next), [LAUNCH_LABEL]: id, [ERRAND_LABEL]: 'preflight' };
  const children = [
    { ...configMap(next), metadata: { name, labels } },
    errandJob(spec, { name, labels, configMap: name }, containers, fetcher?.volumes),
  ];
  const pod = inventory.preflightPods.find(({ metadata }) => metadata.labels?.[LAUNCH_LABEL] === id);
  const states = containers.map((container) => containerOf(pod, container.name));
  const unfinished = states.filter((container) => container?.state?.terminated?.exitCode !== 0);
  if (unfinished.length === 0)
    return { children, jarDigest: reportOf(containerOf(pod, FETCH_CONTAINER)).digest };

  const { reason, message } = unfinished.map(reportOf).find((report) => report.reason) ?? {};
  const trouble = pod && troubleOf(pod);
  const obstacle = reason
    ? stalled(reason, `The new spec is not launched yet: ${message}`)
    : trouble
      ? stalled('PreflightFailed', `The new spec is not launched yet, because of ${trouble}`)
      : reconciling('Preflight', "Checking the new spec's jar and checkpoint store");
  return { children, obstacle };
}
