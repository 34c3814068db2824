// The driver writes some properties into its executors' pods, where the `view` role can read them. Secret ones
// become variables of the executors' template instead. Executors get all other properties from the driver, by RPC.
import { createHmac } from 'node:crypto';
import type { IEnvVar } from 'kubernetes-models/v1';
import type { PodTemplate } from '../../../schema/embedded.ts';
import { toJson } from '../../../schema/json.ts';
import { isOn, type Conf } from '../model/conf.ts';
import { EXECUTOR_ENV, secretKeysOf } from '../model/secret-conf.ts';
import { sparkContainerOf, type DriverRenderInput, type ExecutorSecrets } from './render-input.ts';
import { hasExecutorPods, driverProperties } from './properties.ts';
import { hasReferences, type DriverSecret, type IsVariable } from './secret.ts';

export const AUTH_FILE = 'auth-secret';
export const EXECUTOR_JAVA_OPTIONS = ['spark.executor.extraJavaOptions', 'spark.executor.defaultJavaOptions'];
const AUTH_FILE_KEYS = ['file', 'driver.file', 'executor.file'].map(
  (key) => `spark.authenticate.secret.${key}`,
);

/** Spark passes over an executor's variable with any other name. */
export const isExecutorVariableName = (name: string): boolean => /^[-._a-z][-.\w]*$/i.test(name);

/** Whether executors need the property before they can reach the driver, which therefore puts it in their pods. */
export const isStartupKey = (key: string): boolean =>
  (key.startsWith('spark.auth') && key !== 'spark.authenticate.secret') ||
  (key.startsWith('spark.ssl') && !key.includes('Password')) ||
  /^spark\.(rpc|network|port\.|.*\.port$)/.test(key);

/** Splits options as Spark does: at white space outside quotes, with escapes only inside double quotes. */
function splitOptions(options: string): string[] {
  const part = /"((?:\\.?|[^"\\])*)"?|'([^']*)'?|[^ \t\r\n"']+/gs;
  const words = options.match(new RegExp(`(?:${part.source})+`, 'gs')) ?? [];
  return words.map((word) =>
    word.replace(
      part,
      (plain, double?: string, single?: string) => double?.replace(/\\(.?)/gs, '$1') ?? single ?? plain,
    ),
  );
}

function variablesOfExecutors({ podTemplates, conf }: DriverRenderInput, secret: DriverSecret): IsVariable {
  const { env = [], envFrom = [] } = sparkContainerOf(podTemplates.executor, conf, 'executor') ?? {};
  return (name) =>
    envFrom.length > 0 ||
    name.startsWith('SPARK_') ||
    env.some((each) => each.name === name) ||
    [conf, secret.values].some((settings) => Object.hasOwn(settings, EXECUTOR_ENV + name));
}

/**
 * Spark would make up a secret for its RPC and write it into each executor's pod, and whoever has it can ask the
 * driver for every property. With a file, Spark writes nothing. The file is derived from the spec's secrets and
 * the application's UID, so that a lost Secret is made again as it was.
 */
function authentication(input: DriverRenderInput, secret: DriverSecret, directory: string): ExecutorSecrets {
  const { owner, id, rawConf, rawUris } = input;
  const properties = driverProperties(input);
  const isMadeUp =
    isOn(properties['spark.authenticate']?.trim()) &&
    properties['spark.master']?.startsWith('k8s://') &&
    AUTH_FILE_KEYS.every((key) => properties[key] === undefined);
  if (!isMadeUp) return { variables: [], properties: {} };

  const inline = secretKeysOf(rawConf).map((key) => rawConf[key]);
  // So far, the texts are the values of `confFromSecrets` and the templates' secrets.
  const material = toJson([owner.metadata.uid ?? '', inline, secret.texts, ...rawUris]);
  const text = createHmac('sha256', material).update(id).digest('hex');
  secret.texts[AUTH_FILE] = text;
  return {
    // Spark's secret is the file in Base64. An executor reads this variable first, and so needs no file.
    variables: [secret.variable('_SPARK_AUTH_SECRET', Buffer.from(text).toString('base64'))],
    properties: { 'spark.authenticate.secret.file': `${directory}/${AUTH_FILE}` },
  };
}

/** Moves the executors' secret properties into the Secret. `directory` is where the driver finds the Secret's files. */
export function moveExecutorSecrets(
  input: DriverRenderInput,
  secret: DriverSecret,
  directory: string,
): ExecutorSecrets {
  const { rawConf } = input;
  if (!hasExecutorPods(input.conf)) return { variables: [], properties: {} };
  const isVariable = variablesOfExecutors(input, secret);
  const auth = authentication(input, secret, directory);
  const variables = [...secret.variablesUnder(EXECUTOR_ENV), ...auth.variables];
  const properties = { ...auth.properties };
  const concealed = (text: string, hasPlaceholders: boolean): string => {
    const result = secret.conceal(text, isVariable, { hasPlaceholders });
    variables.push(...result.variables);
    return result.text;
  };
  for (const key of Object.keys(secret.values)) if (key.startsWith(EXECUTOR_ENV)) properties[key] = undefined;
  for (const key of secretKeysOf(rawConf).toSorted()) {
    const [name, value] = [key.slice(EXECUTOR_ENV.length), rawConf[key] ?? ''];
    if (EXECUTOR_JAVA_OPTIONS.includes(key))
      properties[key] = splitOptions(value)
        .map((option) => concealed(option, true))
        .join(' ');
    if (!key.startsWith(EXECUTOR_ENV) || !isExecutorVariableName(name)) continue;
    // A value with references stays a property, since the template's variables come before those it may name.
    // Any other value must stop being a property, since PySpark would give its workers the property's text.
    properties[key] = hasReferences(value, isVariable) ? concealed(value, false) : undefined;
    if (properties[key] === undefined) variables.push(secret.variable(name, value));
  }
  return { variables, properties };
}

/** The executors' template, with these variables added to the container that runs Spark. */
export function withVariables(template: PodTemplate = {}, conf: Conf, variables: IEnvVar[]): PodTemplate {
  if (variables.length === 0) return template;
  const own = sparkContainerOf(template, conf, 'executor') ?? {};
  const containers = (template.spec?.containers?.length ? template.spec.containers : [own]).map((each) =>
    each === own ? { ...each, env: [...(each.env ?? []), ...variables] } : each,
  );
  return { ...template, spec: { ...template.spec, containers } };
}
