// The limits of setting properties through variables: FLINK_PROPERTIES, TASK_MANAGER_NUMBER_OF_TASK_SLOTS and `${NAME}`.
import { isShellKey, PROPERTIES_VARIABLE, SLOTS_VARIABLE } from '../../../guard/property-variables.ts';
import type { Finding } from '../../../schema/finding.ts';
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import { mainContainerOf, type ClusterModel } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import { isLeftToPod, resolveProperties, SLOTS_KEY, type OwnProperty } from '../model/own-properties.ts';
import { propertyOf } from '../model/properties.ts';
import { namesOf } from '../model/property-names.ts';

/** Flink passes these properties on as text, so a `${NAME}` in one may be meant for another reader. */
const PASSED_ON = /^(kubernetes|containerized)\./;

function* checkProperty(model: ClusterModel, property: OwnProperty): Generator<Finding> {
  const { key, path, isOpen, isFromVariable } = property;
  const { env = [] } = mainContainerOf(model.jobManager);
  const envField = fieldName(model.jobManager.fields.env);
  const isDropped = isFromVariable ? propertyOf(model, key) === undefined : !isLeftToPod(property);
  if (isOpen && isDropped) {
    const message = `Spillway must know ${key}, but the spec does not show the value of a variable in it; write the value out, or give the variable a plain value in ${envField}`;
    yield (isFromVariable || PASSED_ON.test(key) ? unused : invalid)(path, message);
  }
  if (isOpen || isFromVariable || isShellKey(key)) return;
  const names = [...(model.properties[key] ?? '').matchAll(/(?<!\$)\$\{([A-Z_][A-Z\d_]*)\}/g)];
  if (names.some(([, wanted]) => !env.some(({ name }) => name === wanted)))
    yield warning(
      path,
      `it refers to a variable that ${envField} does not set, so Flink gets the text as it is; add the variable, or write $\${NAME} to mean that text`,
    );
}

/** Where properties are literal, tells of what looks as if it were meant to be filled in. */
function* checkLiteralProperties({ properties, fields, jobManager }: ClusterModel): Generator<Finding> {
  for (const [key, value] of Object.entries(properties))
    if (/\$\{[A-Z_][A-Z\d_]*\}/.test(value) && !isShellKey(key))
      yield warning(
        [...fields.properties, key],
        'no variable is filled in here, so Flink gets the text as it is; write the value out',
      );
  for (const [i, { name }] of (mainContainerOf(jobManager).env ?? []).entries())
    if (name === PROPERTIES_VARIABLE || name === SLOTS_VARIABLE)
      yield unused(
        [...jobManager.fields.env, i],
        `Flink's configuration is read-only in these pods, so ${name} sets nothing; use ${fieldName(fields.properties)}`,
      );
}

export function* checkVariables(model: ClusterModel): Generator<Finding> {
  if (model.hasLiteralProperties) return yield* checkLiteralProperties(model);
  const { jobManager } = model;
  const { properties, overridden } = resolveProperties(model);
  const propertiesField = fieldName(model.fields.properties);
  for (const property of properties.values()) yield* checkProperty(model, property);
  for (const { key, value, path } of overridden) {
    if (propertyOf(model, ...namesOf(key)) !== value)
      yield unused(path, `the spec's own properties set ${key} too, and win; keep one of them`);
  }
  for (const [i, { name, valueFrom }] of (mainContainerOf(jobManager).env ?? []).entries()) {
    const path = [...jobManager.fields.env, i];
    if (valueFrom && name === SLOTS_VARIABLE)
      yield unused(
        path,
        `Spillway must know the slots; give it a plain value, or set ${SLOTS_KEY} in ${propertiesField}`,
      );
    if (valueFrom && name === PROPERTIES_VARIABLE)
      yield warning(
        path,
        `Spillway cannot read this, so it cannot set directories of state, the backend, high availability, ports, memory, slots or parallelism; put any of those in ${propertiesField}`,
      );
  }
}
