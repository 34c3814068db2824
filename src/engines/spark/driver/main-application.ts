import type { ApplicationSpec } from '../model/application.ts';
import { itemsOf } from '../model/conf.ts';

const PYTHON_RUNNER = 'org.apache.spark.deploy.PythonRunner';
/** Spark's word for a class that is on its own class path, such as the Connect server. */
export const NO_RESOURCE = 'spark-internal';

/** What the driver runs. */
export interface MainApplication {
  type: 'java' | 'python' | 'r';
  resource: string;
  mainClass?: string;
  /** Python files besides the script. */
  pyFiles: string[];
}

export function chooseMainApplication({ mainClass, sparkRFiles, ...spec }: ApplicationSpec): MainApplication {
  const [jar] = itemsOf(spec.jars);
  const pyFiles = itemsOf(spec.pyFiles);
  const [script, ...libraries] = pyFiles;
  if (script && (!jar || !mainClass || mainClass === PYTHON_RUNNER))
    return { type: 'python', resource: script, mainClass: PYTHON_RUNNER, pyFiles: libraries };
  if (sparkRFiles?.trim() && !(jar && mainClass))
    return { type: 'r', resource: sparkRFiles.trim(), mainClass: 'org.apache.spark.deploy.RRunner', pyFiles };
  return { type: 'java', resource: jar ?? NO_RESOURCE, mainClass, pyFiles };
}
