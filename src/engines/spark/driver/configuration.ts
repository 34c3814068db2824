// The driver's conf directory: from a ConfigMap, and from a Secret too if the spec has secrets.
import type { IVolume } from 'kubernetes-models/v1';
import { secretData } from '../../../kube/objects.ts';
import { formatProperties } from '../../../schema/java-properties.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import type { Conf } from '../model/conf.ts';
import { SPEC_ANNOTATION } from '../model/names.ts';
import { child } from '../model/objects.ts';
import {
  OPTIONS_FILE,
  PROPERTIES_FILE,
  renderSecretFiles,
  withoutSecrets,
  wouldBeTrimmed,
} from '../model/secret-conf.ts';
import type { DriverRenderInput, AttemptSecrets, FeatureOutput } from './render-input.ts';
import { AUTH_FILE } from './executor-secrets.ts';
import { EXECUTOR_TEMPLATE_FILE, executorPodFile } from './features.ts';
import { driverProperties } from './properties.ts';

export const CONF_DIRECTORY = '/opt/spark/conf';
/** The driver copies the files at the top of its conf directory into a ConfigMap, except `spark.properties`. */
const SECRETS_FOLDER = 'secrets';
export const SECRETS_DIRECTORY = `${CONF_DIRECTORY}/${SECRETS_FOLDER}`;
export const CONFIG_MAP_SUFFIX = '-spark-drv-conf-map';
const DEFAULT_EXECUTOR_FILE = 'executor-pod.json';
const JAVA_OPTIONS = 'spark.driver.extraJavaOptions';

const defined = (conf: Conf): Record<string, string> =>
  Object.fromEntries(Object.entries(conf).filter((each): each is [string, string] => each[1] !== undefined));

const itemOf = (key: string, path = key): { key: string; path: string; mode: number } => ({
  key,
  path,
  mode: 0o644,
});

function secretFiles(properties: Conf, { secret, executors }: AttemptSecrets): Record<string, string> {
  const taken = Object.entries(secret.values).filter(([key]) => !Object.hasOwn(executors.properties, key));
  const values = Object.fromEntries(taken);
  const all = defined({ ...properties, ...executors.properties });
  if (taken.some(([, value]) => wouldBeTrimmed(value))) {
    const given = values[JAVA_OPTIONS] ?? all[JAVA_OPTIONS] ?? '';
    all[JAVA_OPTIONS] = `${given} @${SECRETS_DIRECTORY}/${OPTIONS_FILE}`.trim();
    delete values[JAVA_OPTIONS];
  }
  return renderSecretFiles(all, values);
}

/** The Secret's `spark.properties` takes the place of the ConfigMap's, which is there for people to read. */
function projectedSource(name: string, files: string[], { secret }: AttemptSecrets): Omit<IVolume, 'name'> {
  const secretItems = [OPTIONS_FILE, ...(secret.texts[AUTH_FILE] ? [AUTH_FILE] : [])].map((key) =>
    itemOf(key, `${SECRETS_FOLDER}/${key}`),
  );
  const sources = [
    ...(files.length > 0 ? [{ configMap: { name, items: files.map((key) => itemOf(key)) } }] : []),
    { secret: { name: secret.name, items: [itemOf(PROPERTIES_FILE), ...secretItems] } },
  ];
  return { projected: { sources } };
}

/** Whether a volume of its own holds the executors' template. Otherwise a default one is in the conf directory. */
const isTemplated = (features: FeatureOutput[]): boolean =>
  features.some((each) => each.properties?.[EXECUTOR_TEMPLATE_FILE]);

export function mountConfDirectory(
  { id, secrets }: DriverRenderInput,
  features: FeatureOutput[],
): FeatureOutput {
  const name = id + CONFIG_MAP_SUFFIX;
  const files = isTemplated(features) ? [] : [DEFAULT_EXECUTOR_FILE];
  const source = secrets
    ? projectedSource(name, files, secrets)
    : { configMap: { name, items: [PROPERTIES_FILE, ...files].map((key) => itemOf(key)) } };
  return {
    env: [{ name: 'SPARK_CONF_DIR', value: CONF_DIRECTORY }],
    volumes: [
      { volume: { name: 'spark-conf-volume-driver', ...source }, mount: { mountPath: CONF_DIRECTORY } },
    ],
  };
}

export function renderConfObjects(input: DriverRenderInput, features: FeatureOutput[]): KubeObject[] {
  const { id, labels, secrets } = input;
  const hasDefault = !isTemplated(features);
  const properties = defined({
    ...features.reduce((merged, each) => ({ ...merged, ...each.properties }), driverProperties(input)),
    ...(hasDefault && { [EXECUTOR_TEMPLATE_FILE]: `${CONF_DIRECTORY}/${DEFAULT_EXECUTOR_FILE}` }),
  });
  const data = {
    [PROPERTIES_FILE]: formatProperties(secrets ? withoutSecrets(properties) : properties),
    ...(hasDefault && { [DEFAULT_EXECUTOR_FILE]: executorPodFile(input) }),
  };
  const configMap = child(CONFIG_MAPS, { name: id + CONFIG_MAP_SUFFIX }, labels, { immutable: true, data });
  if (!secrets) return [configMap];
  const { name, texts } = secrets.secret;
  const metadata = { name, annotations: { [SPEC_ANNOTATION]: input.digests().whole } };
  const files = secretData({ ...texts, ...secretFiles(properties, secrets) });
  return [configMap, child(SECRETS, metadata, labels, { immutable: true, data: files })];
}
