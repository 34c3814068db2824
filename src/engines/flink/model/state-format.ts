// What decides whether one spec can resume from a checkpoint of another. A savepoint bridges all of it.
import { mainContainerOf, type ClusterModel, type PodModel } from './cluster.ts';
import { propertyOf } from './properties.ts';

export interface StateFormat {
  /** Major and minor. */
  version: string;
  backend: string;
  /** All that can change the job's graph or its records, to be compared whole. Parallelism is not among it. */
  code: unknown;
}

const GRAPH_PROPERTY = /^(pipeline\.|table\.|execution\.runtime-mode$)/;

/** Flink takes a factory's class name, and two older names for the heap. */
function backendOf(model: ClusterModel): string {
  const named = (propertyOf(model, 'state.backend.type', 'state.backend') ?? 'hashmap').toLowerCase();
  const backend = /^(filesystem|jobmanager)$|hashmap/.test(named)
    ? 'hashmap'
    : (/rocksdb|forst/.exec(named)?.[0] ?? named);
  const hasChangelog = propertyOf(model, 'state.changelog.enabled', 'state.backend.changelog.enabled');
  return hasChangelog?.toLowerCase() === 'true' ? `${backend} with a changelog` : backend;
}

/** A jar may come from a volume, or from an init container. */
function jarSourcesOf(pod: PodModel): object {
  const { volumes, initContainers } = pod.template.spec;
  return { volumes, volumeMounts: mainContainerOf(pod).volumeMounts, initContainers };
}

/** `program` is a session job's. A cluster's own job is in its model. */
export function stateFormatOf(model: ClusterModel, program?: object): StateFormat {
  const { image, properties, jobManager, job } = model;
  const { jar, entryClass, args, classPath, python, submitter } = job ?? {};
  const { env, envFrom } = mainContainerOf(jobManager);
  const { major, minor } = model.version;
  return {
    version: `${major}.${minor}`,
    backend: backendOf(model),
    code: {
      image: image.name,
      program: program ?? { jar, entryClass, args, classPath, python },
      env,
      envFrom,
      properties: Object.fromEntries(Object.entries(properties).filter(([key]) => GRAPH_PROPERTY.test(key))),
      jobManager: jarSourcesOf(jobManager),
      submitter: submitter && jarSourcesOf(submitter),
    },
  };
}
