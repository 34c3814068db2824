// The properties that a user has set: in flinkProperties, or through the variables of Flink's official images.
// Variables whose values the spec shows are filled in here, so that the operator sees what Flink will.
import type { FieldPath } from '../../../schema/finding.ts';
import { isSecretSetting } from '../../../schema/secrets/secrets.ts';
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
import { namesOf } from './property-names.ts';
import type { ClusterSpec } from './spec.ts';

export type Configured = Pick<ClusterSpec, 'flinkProperties' | 'flinkPropertiesFrom' | 'envVars' | 'envFrom'>;

export const SLOTS_KEY = 'taskmanager.numberOfTaskSlots';
/** Variables can double one another, so there must be an end. Longer texts are left to the pod. */
const LONGEST_VALUE = 2 ** 17;

export interface OwnProperty {
  key: string;
  value: string;
  /** Where the spec has it. */
  path: FieldPath;
  /** Its value still refers to a variable that only the pod knows. */
  isOpen: boolean;
}

export interface OwnProperties {
  properties: Map<string, OwnProperty>;
  /** From variables, for keys that the spec's own fields set too. Those win. */
  overridden: OwnProperty[];
  /** The lines of `FLINK_PROPERTIES` that are left for the pod, as written. Absent unless the spec has its text. */
  linesForPod?: string[];
}

/** By name. A value that is secret, or that the spec does not show, is undefined. */
type Variables = Map<string, string | undefined>;

/** As the kubelet expands a variable's value. Undefined if that takes a variable which is not known. */
function expanded(text: string, variables: Variables): string | undefined {
  let room = LONGEST_VALUE;
  const result = text.replace(/\$\$|\$\(([^()]*)\)/g, (_, name?: string) => {
    const value = name === undefined ? '$' : variables.get(name);
    room -= value?.length ?? Infinity;
    return room < 0 ? '' : (value ?? '');
  });
  return room < 0 ? undefined : result;
}

function variablesOf(envVars: NonNullable<Configured['envVars']>): Variables {
  const variables: Variables = new Map();
  for (const { name, value = '', valueFrom } of envVars)
    variables.set(name, valueFrom || isSecretSetting(name, value) ? undefined : expanded(value, variables));
  return variables;
}

export function mayComeFromEnvFrom({ envFrom = [] }: Configured, name: string): boolean {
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
  { envVars = [] }: Configured,
  variables: Variables,
): Pick<OwnProperties, 'linesForPod'> & { found: OwnProperty[] } {
  const indexOf = (wanted: string): number => envVars.findLastIndex(({ name }) => name === wanted);
  const slots = variables.get(SLOTS_VARIABLE);
  const found: OwnProperty[] = slots
    ? [{ key: SLOTS_KEY, value: slots, path: ['envVars', indexOf(SLOTS_VARIABLE), 'value'], isOpen: false }]
    : [];
  const index = indexOf(PROPERTIES_VARIABLE);
  const variable = envVars[index];
  if (!variable || variable.valueFrom) return { found };

  const earlier = variablesOf(envVars.slice(0, index));
  const linesForPod = (variable.value ?? '').split('\n').filter((line) => {
    const text = expanded(line, earlier);
    const entries = propertyLines(text ?? line).map((entry) => {
      const { isOpen, ...property } = resolve(entry, ANY_REFERENCE, variables, () => true);
      return { ...property, isOpen: isOpen || text === undefined, path: ['envVars', index, 'value'] };
    });
    for (const entry of entries) found.push(entry);
    return text === undefined || entries.some(({ isOpen }) => isOpen);
  });
  return { found, linesForPod };
}

function read(spec: Configured): OwnProperties {
  const { flinkProperties = {}, flinkPropertiesFrom = [], envVars = [] } = spec;
  const variables = variablesOf(envVars);
  const { found, linesForPod } = fromVariables(spec, variables);
  const taken = new Set(
    [...Object.keys(flinkProperties), ...flinkPropertiesFrom.map(({ name }) => name)].flatMap(namesOf),
  );
  const written = Object.entries(flinkProperties).map(([key, value]): OwnProperty => {
    const property = resolve([key, value], BRACED_REFERENCE, variables, (name) =>
      mayComeFromEnvFrom(spec, name),
    );
    return { ...property, path: ['flinkProperties', key] };
  });
  const all = [...found.filter(({ key }) => !taken.has(key)), ...written];
  return {
    properties: new Map(all.map((property) => [property.key, property])),
    overridden: found.filter(({ key }) => taken.has(key)),
    linesForPod,
  };
}

/** A pass asks many times, and no spec is changed once it has been read. */
const readings = new WeakMap<Configured, OwnProperties>();

export function resolveProperties(spec: Configured): OwnProperties {
  const reading = readings.get(spec) ?? read(spec);
  readings.set(spec, reading);
  return reading;
}

export const isFromVariable = ({ path }: OwnProperty): boolean => path[0] === 'envVars';

/** Whether it stays out of the configuration file, for the pod to add. */
export function isLeftToPod(property: OwnProperty): boolean {
  const { key, isOpen } = property;
  return isOpen && (isFromVariable(property) || (isVariableKey(key) && !isOperatorKey(key)));
}
