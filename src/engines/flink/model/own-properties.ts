// The properties that a user has set: directly, or through the variables of Flink's official images.
// Variables whose values the spec shows are filled in here, so that the operator sees what Flink will.
import type { IEnvVar } from 'kubernetes-models/v1';
import {
  ANY_REFERENCE,
  BRACED_REFERENCE,
  fillIn,
  isOperatorKey,
  isVariableKey,
  PROPERTIES_VARIABLE,
  propertyLines,
  SLOTS_VARIABLE,
} from '../../../guard/property-variables.ts';
import type { FieldPath } from '../../../schema/finding.ts';
import { isSecretSetting } from '../../../schema/secrets/secrets.ts';
import { mainContainerOf, type ClusterModel } from './cluster.ts';
import { namesOf } from './property-names.ts';

export const SLOTS_KEY = 'taskmanager.numberOfTaskSlots';
/** Variables can double one another, so there must be an end. Longer texts are left to the pod. */
const LONGEST_VALUE = 2 ** 17;

export interface OwnProperty {
  key: string;
  value: string;
  /** The field that sets the property. */
  path: FieldPath;
  /** The value still refers to a variable that only the pod knows. */
  isOpen: boolean;
  /** The property is set through one of the image's variables. */
  isFromVariable?: boolean;
}

export interface OwnProperties {
  properties: Map<string, OwnProperty>;
  /** Properties from variables that lose, because the spec sets the same key directly. */
  overridden: OwnProperty[];
  /** The lines of `FLINK_PROPERTIES` that are left for the pod, as written. Absent unless the spec has its text. */
  linesForPod?: string[];
}

/** The JobManager's variables by name. A value that is secret, or that the spec does not show, is undefined. */
type Variables = Map<string, string | undefined>;

/** Expands `$(NAME)` as the kubelet does. Undefined if that takes a variable whose value is not known. */
function expanded(text: string, variables: Variables): string | undefined {
  let room = LONGEST_VALUE;
  const result = text.replace(/\$\$|\$\(([^()]*)\)/g, (_, name?: string) => {
    const value = name === undefined ? '$' : variables.get(name);
    room -= value?.length ?? Infinity;
    return room < 0 ? '' : (value ?? '');
  });
  return room < 0 ? undefined : result;
}

function readVariables(env: IEnvVar[]): Variables {
  const variables: Variables = new Map();
  for (const { name, value = '', valueFrom } of env)
    variables.set(name, valueFrom || isSecretSetting(name, value) ? undefined : expanded(value, variables));
  return variables;
}

export function mayComeFromEnvFrom({ jobManager }: ClusterModel, name: string): boolean {
  const { envFrom = [] } = mainContainerOf(jobManager);
  return envFrom.some(({ prefix = '' }) => name.startsWith(prefix));
}

/** `mayBeSet` says whether the pod can have a variable that the spec does not name. */
function resolve(
  [key, written]: [string, string],
  pattern: string,
  variables: Variables,
  mayBeSet: (name: string) => boolean,
): Omit<OwnProperty, 'path'> {
  let room = LONGEST_VALUE;
  const value = fillIn([key, written], pattern, (name, reference) => {
    if (!variables.has(name) && !mayBeSet(name)) return reference;
    // A password stays out of the file, even if its variable's name does not show that it is one.
    const found = isSecretSetting(key, variables.get(name) ?? '')
      ? undefined
      : variables.get(name)?.replace(/\r?\n$/, '');
    room -= found?.length ?? Infinity;
    return room < 0 ? '' : (found ?? '');
  });
  return { key, value: room < 0 ? written : value, isOpen: room < 0 };
}

function fromVariables(
  { jobManager }: ClusterModel,
  variables: Variables,
): Pick<OwnProperties, 'linesForPod'> & { found: OwnProperty[] } {
  const { env = [] } = mainContainerOf(jobManager);
  const setBy = (index: number): Pick<OwnProperty, 'path' | 'isFromVariable'> => ({
    path: [...jobManager.fields.env, index, 'value'],
    isFromVariable: true,
  });
  const indexOf = (wanted: string): number => env.findLastIndex(({ name }) => name === wanted);
  const slots = variables.get(SLOTS_VARIABLE);
  const found: OwnProperty[] = slots
    ? [{ key: SLOTS_KEY, value: slots, isOpen: false, ...setBy(indexOf(SLOTS_VARIABLE)) }]
    : [];
  const index = indexOf(PROPERTIES_VARIABLE);
  const variable = env[index];
  if (!variable || variable.valueFrom) return { found };

  const earlier = readVariables(env.slice(0, index));
  const linesForPod = (variable.value ?? '').split('\n').filter((line) => {
    const text = expanded(line, earlier);
    const entries = propertyLines(text ?? line).map((entry) => {
      const { isOpen, ...property } = resolve(entry, ANY_REFERENCE, variables, () => true);
      return { ...property, isOpen: isOpen || text === undefined, ...setBy(index) };
    });
    for (const entry of entries) found.push(entry);
    return text === undefined || entries.some(({ isOpen }) => isOpen);
  });
  return { found, linesForPod };
}

function read(model: ClusterModel): OwnProperties {
  const { properties, secretProperties = [], jobManager, fields } = model;
  if (model.hasLiteralProperties) {
    const literal = ([key, value]: [string, string]): [string, OwnProperty] => [
      key,
      { key, value, path: [...fields.properties, key], isOpen: false },
    ];
    return { properties: new Map(Object.entries(properties).map(literal)), overridden: [] };
  }
  const { env = [] } = mainContainerOf(jobManager);
  const variables = readVariables(env);
  const { found, linesForPod } = fromVariables(model, variables);
  const taken = new Set(
    [...Object.keys(properties), ...secretProperties.map(({ name }) => name)].flatMap(namesOf),
  );
  const written = Object.entries(properties).map(([key, value]): OwnProperty => {
    const property = resolve([key, value], BRACED_REFERENCE, variables, (name) =>
      mayComeFromEnvFrom(model, name),
    );
    return { ...property, path: [...fields.properties, key] };
  });
  const all = [...found.filter(({ key }) => !taken.has(key)), ...written];
  return {
    properties: new Map(all.map((property) => [property.key, property])),
    overridden: found.filter(({ key }) => taken.has(key)),
    linesForPod,
  };
}

/** A pass asks many times, and a model never changes. */
const readings = new WeakMap<ClusterModel, OwnProperties>();

export function resolveProperties(model: ClusterModel): OwnProperties {
  const reading = readings.get(model) ?? read(model);
  readings.set(model, reading);
  return reading;
}

/** Whether the property stays out of the configuration file, for the pod to add. */
export function isLeftToPod(property: OwnProperty): boolean {
  const { key, isOpen, isFromVariable } = property;
  return isOpen && (isFromVariable || (isVariableKey(key) && !isOperatorKey(key)));
}
