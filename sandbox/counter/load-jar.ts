import { buildMavenJar } from '../maven-jar.ts';

export const LOAD_JOB_CLASS = 'dev.spillway.examples.LoadedCounter';

/** The path of the load job's jar. The file is named like the counter job's, so that it can take its place. */
export const buildLoadJar = (): Promise<string> =>
  buildMavenJar('load-job', 'counter.jar', [
    new URL('../../examples/flink/counter-job/', import.meta.url),
    new URL('load-job/', import.meta.url),
  ]);
