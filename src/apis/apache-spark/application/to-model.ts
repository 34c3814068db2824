// Translates a SparkApplication into the engine's model.
import { createHash } from 'node:crypto';
import { withDefaults } from '../../../schema/defaults.ts';
import type {
  ApplicationFieldPaths,
  MainApplication,
  SparkApplicationModel,
} from '../../../engines/spark/model/application.ts';
import { itemsOf } from '../../../engines/spark/model/conf.ts';
import { APPLICATION_LABEL, OPERATOR_LABELS } from '../names.ts';
import { COMMON_FIELDS, toCommonModel } from '../workload.ts';
import { toRoutes } from './routes.ts';
import { applicationSpecSchema, type ApplicationSpec, type SparkApplication } from './schema.ts';
import { specDigestsOf } from './spec-digest.ts';
import { toPolicies } from './tolerations.ts';

const MAX_ID_LENGTH = 46;
const PYTHON_RUNNER = 'org.apache.spark.deploy.PythonRunner';
/** Spark's word for a class that is on its own class path, such as the Connect server. */
export const NO_RESOURCE = 'spark-internal';

const TIMEOUTS = ['applicationTolerations', 'applicationTimeoutConfig'];
const FIELDS: ApplicationFieldPaths = {
  ...COMMON_FIELDS,
  args: ['driverArgs'],
  roles: { driver: ['driverSpec'], executor: ['executorSpec'] },
  podTemplates: { driver: ['driverSpec', 'podTemplateSpec'], executor: ['executorSpec', 'podTemplateSpec'] },
  configMaps: ['configMapSpecs'],
  restartPolicy: ['applicationTolerations', 'restartConfig'],
  timeouts: {
    driverStart: [...TIMEOUTS, 'driverStartTimeoutMillis'],
    driverReady: [...TIMEOUTS, 'driverReadyTimeoutMillis'],
    executorStart: [...TIMEOUTS, 'executorStartTimeoutMillis'],
  },
  forceDeletion: [...TIMEOUTS, 'forceTerminationGracePeriodMillis'],
};

function appIdOf(namespace: string, name: string, attempt: number): string {
  const plain = `${name}-${attempt}`;
  if (plain.length <= MAX_ID_LENGTH) return plain;
  const hash = createHash('sha256').update(`${namespace}/${name}/${attempt}`).digest('hex');
  // No part of a name may start with a dash, as one would after a dot.
  return `${plain.slice(0, 9).replace(/\.$/, '-')}-${BigInt(`0x${hash}`).toString(36).slice(0, 36)}`;
}

/** The spec has no field for the language, so that follows from which of its fields are set. */
function chooseMainApplication(spec: ApplicationSpec): MainApplication {
  const { mainClass, driverArgs: args = [], proxyUser } = spec;
  const common = {
    args,
    proxyUser,
    jars: itemsOf(spec.jars),
    files: itemsOf(spec.files),
    pyFiles: itemsOf(spec.pyFiles),
  };
  const [jar] = common.jars;
  const [script, ...libraries] = common.pyFiles;
  const rScript = spec.sparkRFiles?.trim();
  if (script && (!jar || !mainClass || mainClass === PYTHON_RUNNER))
    return { ...common, type: 'python', resource: script, mainClass: PYTHON_RUNNER, pyFiles: libraries };
  if (rScript && !(jar && mainClass))
    return { ...common, type: 'r', resource: rScript, mainClass: 'org.apache.spark.deploy.RRunner' };
  return { ...common, type: 'java', resource: jar ?? NO_RESOURCE, mainClass };
}

export function toApplicationModel(application: SparkApplication): SparkApplicationModel {
  const { name, namespace = 'default' } = application.metadata;
  const spec = withDefaults(applicationSpecSchema, application.spec);
  return {
    ...toCommonModel(application, spec),
    ...toPolicies(spec.applicationTolerations),
    ...toRoutes(spec),
    naming: {
      selector: { [APPLICATION_LABEL]: name },
      labels: OPERATOR_LABELS,
      portsPolicy: `${name}-driver-ports`,
      appId: (attempt) => appIdOf(namespace, name, attempt),
    },
    fields: FIELDS,
    main: chooseMainApplication(spec),
    // The attempt's RPC secret is derived from these, so their order is a stored format.
    rawUris: [spec.jars, spec.files, spec.pyFiles, spec.sparkRFiles],
    podTemplates: { driver: spec.driverSpec?.podTemplateSpec, executor: spec.executorSpec?.podTemplateSpec },
    configMaps: (spec.configMapSpecs ?? []).map(({ data, ...metadata }) => ({ metadata, data })),
    digests: () => specDigestsOf(spec),
  };
}
