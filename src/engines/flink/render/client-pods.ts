// The pods in which Flink's command line runs once.
import type { IPodTemplateSpec } from 'kubernetes-models/v1';
import { expandingOnly } from '../../../schema/expansion.ts';
import { isRemote, jarFetcherOf } from '../model/jar.ts';
import type { JobState } from '../model/job-state.ts';
import { serviceAccountOf } from '../model/mode.ts';
import { configMapName } from '../model/naming.ts';
import type { JobSpec } from '../model/spec.ts';
import { jarFetcher } from './helper-containers.ts';
import { launchLabels, type RenderInput } from './input.ts';
import { jobManagerAddress, launcherArguments, submitterArguments } from './job-command.ts';
import { askingGuard } from './kept-jars.ts';
import type { Workload } from './objects.ts';
import { podTemplate, sharedVolumesOf } from './pods.ts';
import { CONFIG_DIRECTORY, literally } from './scripts.ts';
import { resourcesOf } from './sizing.ts';

export const SUBMITTER_CONTAINER = 'main';

const LAUNCHER_RESOURCES = {
  requests: { cpu: '100m', memory: '256Mi' },
  limits: { cpu: '2', memory: '1Gi' },
};

export function submitterPod(input: RenderInput, job: JobSpec): IPodTemplateSpec {
  const { name, spec } = input;
  const env = [{ name: 'FLINK_JM_ADDR', value: jobManagerAddress(input) }];
  if (job.jarFile && isRemote(job.jarFile) && !jarFetcherOf(spec))
    env.push({ name: 'FLINK_JOB_JAR_URI', value: expandingOnly({ envFrom: spec.envFrom })(job.jarFile) });
  // A label that matched a Service's selector would send the JobManager's traffic to the submitter.
  const { component, ...podLabels } = job.podLabels ?? {};
  const isReserved = component === 'jobmanager' || component === 'taskmanager';
  const template = podTemplate(input, isReserved ? { ...job, podLabels } : job, {
    labels: launchLabels(input),
    sharedVolumes: sharedVolumesOf(configMapName(name), spec),
    inherited: job.volumeMounts ?? [],
    fetcher: askingGuard(jarFetcher(input, job, CONFIG_DIRECTORY), input),
    main: {
      name: SUBMITTER_CONTAINER,
      args: submitterArguments(input, job),
      env,
      resources: resourcesOf(job),
    },
  });
  return { ...template, spec: { ...template.spec, restartPolicy: 'Never' } };
}

/** The guard answers after the submitter has been pinned. */
export function clearedSubmitter(submitter: Workload, { guard, fromSavepoint }: JobState): Workload {
  const { template } = submitter.spec;
  const [main, ...others] = template.spec?.containers ?? [];
  if (!guard?.checkpoints || !main) return submitter;
  const env = [
    ...(main.env ?? []),
    { name: 'SPILLWAY_CHECKPOINTS', value: literally(guard.checkpoints) },
    { name: 'SPILLWAY_RESTORE_FROM', value: fromSavepoint ? literally(`${fromSavepoint}/_metadata`) : '' },
  ];
  const containers = [{ ...main, env }, ...others];
  return {
    ...submitter,
    spec: { ...submitter.spec, template: { ...template, spec: { ...template.spec, containers } } },
  };
}

export function launcherPod(input: RenderInput): IPodTemplateSpec {
  const { name, spec } = input;
  const { nodeSelector, tolerations, securityContext, hostAliases } = spec.jobManager;
  const template = podTemplate(
    input,
    { nodeSelector, tolerations, securityContext, hostAliases },
    {
      labels: launchLabels(input),
      sharedVolumes: sharedVolumesOf(configMapName(name), { ...spec, hadoopConfig: undefined }),
      isLauncher: true,
      main: { name: SUBMITTER_CONTAINER, args: launcherArguments(input), resources: LAUNCHER_RESOURCES },
    },
  );
  return {
    ...template,
    spec: { ...template.spec, serviceAccountName: serviceAccountOf(spec), restartPolicy: 'Never' },
  };
}
