// Takes the secrets out of a launch's objects, and has its pods read them from a Secret instead.
//
// The ConfigMap keeps Flink's configuration without the secret properties. The Secret has the whole file,
// and pods mount that in its place. A launcher gets only the ConfigMap, since Flink
// copies whatever it is given into a ConfigMap of its own.
import type { IKeyToPath, IPodSpec, IVolume } from 'kubernetes-models/v1';
import { ADDITIONS_DIRECTORY } from '../../../guard/protocol.ts';
import { parseJson, toJson } from '../../../schema/json.ts';
import { podWithSecretsMoved } from '../../../schema/secrets/secret-variables.ts';
import { isSecretSetting, secretArgumentsIn } from '../../../schema/secrets/secrets.ts';
import {
  COMPONENTS,
  hasLauncher,
  isNative,
  type ClusterModel,
  type Component,
  type Properties,
} from '../model/cluster.ts';
import { expandsSecret, holdsSecrets } from '../model/secrets.ts';
import { CONFIG_FILES, configFile } from './config-files.ts';
import { buildProperties, fixedProperties } from './config.ts';
import type { RenderInput } from './input.ts';
import { defaultLogFiles, withoutLoggingOf } from './log-files.ts';
import {
  variableOfProperty,
  withMergedConfig,
  withOurConfig,
  withPropertyVariables,
} from './native-secrets.ts';
import { ARGUMENTS_KEY, templateFile } from './native.ts';
import { withPod, type ConfigMap } from './objects.ts';
import { configVolumeOf } from './pods.ts';
import { MERGE_SCRIPT_FILE, SCRIPTS } from './scripts.ts';
import { launcherLogFiles, renderPinned, type PinnedObjects } from './workloads.ts';

/** What a launch's pods take from its Secret. The members' names are stored in revisions. */
export interface LaunchSecrets {
  properties: Properties;
  /** The files of `logConfig` that hold secrets, by name. */
  files: Record<string, string>;
  /** The containers' secret variables and arguments, by their keys in the Secret. */
  variables: Record<string, string>;
}

export interface Rendering {
  objects: PinnedObjects;
  /** Absent if the pods need no Secret. */
  secrets?: LaunchSecrets;
}

const WORKLOADS = ['jobManager', 'taskManager', 'guard', 'submitter'] as const;

const fileKey = (name: string): string => `file.${name}`;
const additionsKey = (name: string): string => `additions.${name}`;

/** The secret properties alone, for a reader that has the rest of the configuration from elsewhere. */
export const additionsOf = (files: string[]): IKeyToPath[] =>
  files.map((name) => ({ key: additionsKey(name), path: `${ADDITIONS_DIRECTORY}/${name}` }));

const pick = (map: Record<string, string>, test: (key: string, value: string) => unknown): Properties =>
  Object.fromEntries(Object.entries(map).filter(([key, value]) => test(key, value)));

const configFilesIn = ({ data }: ConfigMap): string[] => CONFIG_FILES.filter((name) => name in data);

function hasSecretArguments(model: ClusterModel): boolean {
  const args = model.job?.args ?? [];
  return secretArgumentsIn(args).length > 0 || args.some((arg) => expandsSecret(model, arg));
}

function secretPropertiesOf(input: RenderInput, all: Properties): Properties {
  const fixed = fixedProperties(input);
  const isForLauncher = (key: string): boolean => hasLauncher(input.model) && key.startsWith('kubernetes.');
  return pick(
    all,
    (key, value) =>
      !Object.hasOwn(fixed, key) &&
      !isForLauncher(key) &&
      (isSecretSetting(variableOfProperty(key)?.name ?? key, value) ||
        (key === ARGUMENTS_KEY && hasSecretArguments(input.model))),
  );
}

function withConfigFromSecret(
  pod: IPodSpec,
  { metadata, data }: ConfigMap,
  secret: { name: string; items: IKeyToPath[] },
): IPodSpec {
  const items = Object.keys(data)
    .filter((key) => !secret.items.some(({ path }) => path === key))
    .map((key) => ({ key, path: key }));
  const sources = [{ configMap: { name: metadata.name, items } }, { secret }];
  const project = ({ name, configMap }: IVolume): IVolume => ({
    name,
    projected: { defaultMode: configMap?.defaultMode, sources },
  });
  const volume = configVolumeOf(pod);
  return { ...pod, volumes: pod.volumes?.map((each) => (each === volume ? project(each) : each)) };
}

interface Configuration extends Pick<LaunchSecrets, 'properties' | 'files'> {
  configMap: ConfigMap;
  /** Secret properties that only set variables of the pods that Flink makes. */
  propertyVariables: Properties;
  /** Whether any of Flink's configuration directory must come from the Secret. */
  isSplit: boolean;
}

function splitConfiguration(input: RenderInput, whole: ConfigMap): Configuration {
  const { model } = input;
  const all = buildProperties(input);
  const hidden = secretPropertiesOf(input, all);
  const shown = pick(all, (key) => !Object.hasOwn(hidden, key));
  const propertyVariables = pick(hidden, (key) => isNative(model) && variableOfProperty(key));
  const properties = pick(hidden, (key) => !Object.hasOwn(propertyVariables, key));
  const keys = [...Object.keys(properties), ...(model.secretProperties ?? []).map(({ name }) => name)];
  const filtered = (files: Record<string, string>): Record<string, string> =>
    withoutLoggingOf(files, { keys, hasSecretArguments: hasSecretArguments(model) });

  const files = pick(model.logConfig ?? {}, (_, text) => isSecretSetting('', text));
  const isSplit = keys.length + Object.keys(files).length > 0;
  const logFiles = defaultLogFiles(model.version);
  const data = {
    // The launcher still needs its logging files.
    ...(hasLauncher(model) && { ...logFiles, ...launcherLogFiles(logFiles) }),
    // A JobManager has its TaskManagers mount each of its own logging files from the ConfigMap, by name.
    ...(model.deployment === 'native' && Object.fromEntries(Object.keys(files).map((name) => [name, '']))),
    ...pick(whole.data, (name) => !Object.hasOwn(files, name)),
    ...Object.fromEntries(configFilesIn(whole).map((name) => [name, configFile(name, shown)])),
    ...(hasLauncher(model) && isSplit && { [MERGE_SCRIPT_FILE]: SCRIPTS[MERGE_SCRIPT_FILE] }),
  };
  const configMap = { ...whole, data: filtered(data) };
  return { configMap, properties, files: filtered(files), propertyVariables, isSplit };
}

/** A spec with no secrets gets its objects back as they are. */
export function separateSecrets(input: RenderInput, whole: PinnedObjects, secretName: string): Rendering {
  const { model } = input;
  if (!model.secretProperties?.length && !holdsSecrets(model.source.spec) && !hasSecretArguments(model))
    return { objects: whole };
  const { configMap, properties, files, propertyVariables, isSplit } = splitConfiguration(
    input,
    whole.configMap,
  );
  const items = [
    ...configFilesIn(configMap).map((name) => ({ key: name, path: name })),
    ...Object.keys(files).map((name) => ({ key: fileKey(name), path: name })),
    ...(hasLauncher(model) ? additionsOf(configFilesIn(configMap)) : []),
  ];
  const mount = (pod: IPodSpec): IPodSpec =>
    isSplit ? withConfigFromSecret(pod, configMap, { name: secretName, items }) : pod;
  const variables = {};
  const move = (pod: IPodSpec, prefix: string): IPodSpec =>
    podWithSecretsMoved(pod, { secretName, prefix, values: variables });

  const objects = { ...whole, configMap };
  for (const role of WORKLOADS) {
    const workload = whole[role];
    const isLauncher = role === 'submitter' && hasLauncher(model);
    if (workload) objects[role] = withPod(workload, (pod) => move(isLauncher ? pod : mount(pod), role));
  }
  const inTemplate = (holder: ConfigMap, component: Component): ConfigMap => {
    const file = templateFile(component);
    const template = parseJson(holder.data[file] ?? '') as { spec: IPodSpec };
    let pod = withPropertyVariables(mount(template.spec), component, propertyVariables);
    if (isSplit) pod = hasLauncher(model) ? withMergedConfig(pod, model, component) : withOurConfig(pod);
    return {
      ...holder,
      data: { ...holder.data, [file]: toJson({ ...template, spec: move(pod, component) }, 2) },
    };
  };
  if (hasLauncher(model)) objects.configMap = COMPONENTS.reduce(inTemplate, configMap);
  if (whole.podTemplate) objects.podTemplate = inTemplate(whole.podTemplate, 'taskmanager');
  const isEmpty = !isSplit && Object.keys(variables).length === 0;
  return isEmpty ? { objects } : { objects, secrets: { properties, files, variables } };
}

/** A launch's Secret has the name of its revision. */
export function renderLaunch(input: RenderInput): Rendering {
  return separateSecrets(input, renderPinned(input), input.launch.revision);
}

/** The keys that pods read. `referenced` are the values of the properties that come from the user's Secrets. */
export function renderSecretData(
  configMap: ConfigMap,
  { properties, files, variables }: LaunchSecrets,
  referenced: Properties,
): Record<string, string> {
  const configuration = configFilesIn(configMap).flatMap((name) => {
    const additions = configFile(name, { ...properties, ...referenced });
    return [
      [name, `${configMap.data[name]}${additions}`],
      [additionsKey(name), additions],
    ];
  });
  const logConfig = Object.entries(files).map(([name, text]) => [fileKey(name), text]);
  return { ...variables, ...Object.fromEntries([...configuration, ...logConfig]) };
}
