// The pods in which Flink's command line runs once: a job's submitter, and a native cluster's launcher.
import type { IPodTemplateSpec } from 'kubernetes-models/v1';
import { expandingOnly, literally } from '../../../schema/expansion.ts';
import { COMPONENTS, mainContainerOf, type ClusterJob, type PodModel } from '../model/cluster.ts';
import { isRemote, jarFetcherOf } from '../model/jar.ts';
import type { JobState } from '../model/job-state.ts';
import { isHadoopVolume } from '../model/store-access.ts';
import { jarFetcher } from './helper-containers.ts';
import { launchLabels, type RenderInput } from './input.ts';
import { jobManagerAddress, launcherArguments, submitterArguments } from './job-command.ts';
import { withJarFromGuard } from './kept-jars.ts';
import { withPod, type Workload } from './objects.ts';
import { placementOf, renderPodTemplate, sharedVolumesOf } from './pods.ts';
import { CONFIG_DIRECTORY } from './scripts.ts';
import { resourcesOf } from './sizing.ts';

export const SUBMITTER_CONTAINER = 'main';

const LAUNCHER_RESOURCES = {
  requests: { cpu: '100m', memory: '256Mi' },
  limits: { cpu: '2', memory: '1Gi' },
};

export function submitterPod(input: RenderInput, job: ClusterJob, pod: PodModel): IPodTemplateSpec {
  const { model } = input;
  const env = [{ name: 'FLINK_JM_ADDR', value: jobManagerAddress(model) }];
  if (job.jar && isRemote(job.jar) && !jarFetcherOf(model))
    env.push({
      name: 'FLINK_JOB_JAR_URI',
      value: expandingOnly({ envFrom: mainContainerOf(pod).envFrom })(job.jar),
    });
  const { metadata, spec } = renderPodTemplate(model, pod, {
    labels: launchLabels(input),
    sharedVolumes: sharedVolumesOf(model),
    client: 'submitter',
    fetcher: withJarFromGuard(jarFetcher(input, pod, CONFIG_DIRECTORY), input),
    main: {
      name: SUBMITTER_CONTAINER,
      args: submitterArguments(input, job),
      env,
      resources: resourcesOf(pod),
    },
  });
  // A label that matched a Service's selector would send the JobManager's traffic to the submitter.
  const { component, ...otherLabels } = metadata.labels ?? {};
  const labels = COMPONENTS.some((each) => each === component) ? otherLabels : metadata.labels;
  return { metadata: { ...metadata, labels }, spec: { ...spec, restartPolicy: 'Never' } };
}

/** Gives a submitter its guard's result, which is known only after the revision has been recorded. */
export function clearedSubmitter(submitter: Workload, { guard, fromSavepoint }: JobState): Workload {
  if (!guard?.checkpoints) return submitter;
  const result = [
    { name: 'SPILLWAY_CHECKPOINTS', value: literally(guard.checkpoints) },
    { name: 'SPILLWAY_RESTORE_FROM', value: fromSavepoint ? literally(`${fromSavepoint}/_metadata`) : '' },
  ];
  return withPod(submitter, (pod) => ({
    ...pod,
    containers: pod.containers.map((each, i) =>
      i === 0 ? { ...each, env: [...(each.env ?? []), ...result] } : each,
    ),
  }));
}

/** The launcher has the JobManager's variables, identity and nodes, and none of its volumes or other containers. */
export function launcherPod(input: RenderInput): IPodTemplateSpec {
  const { model } = input;
  const { jobManager } = model;
  const { name, env, envFrom } = mainContainerOf(jobManager);
  const template: PodModel['template'] = {
    metadata: {},
    spec: {
      ...placementOf(jobManager),
      affinity: undefined,
      serviceAccountName: jobManager.template.spec.serviceAccountName,
      containers: [{ name, env, envFrom }],
    },
  };
  const { metadata, spec } = renderPodTemplate(
    model,
    { ...jobManager, template },
    {
      labels: launchLabels(input),
      sharedVolumes: sharedVolumesOf(model).filter((volume) => !isHadoopVolume(volume)),
      client: 'launcher',
      main: { name: SUBMITTER_CONTAINER, args: launcherArguments(input), resources: LAUNCHER_RESOURCES },
    },
  );
  return { metadata, spec: { ...spec, restartPolicy: 'Never' } };
}
