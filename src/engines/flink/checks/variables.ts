// What FLINK_PROPERTIES, TASK_MANAGER_NUMBER_OF_TASK_SLOTS and `${NAME}` cannot do.
import type { Finding } from '../../../schema/finding.ts';
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import { isShellKey, PROPERTIES_VARIABLE, SLOTS_VARIABLE } from '../../../guard/property-variables.ts';
import {
  isFromVariable,
  isLeftToPod,
  resolveProperties,
  SLOTS_KEY,
  type OwnProperty,
} from '../model/own-properties.ts';
import { propertyOf } from '../model/properties.ts';
import { namesOf } from '../model/property-names.ts';
import type { ClusterSpec } from '../model/spec.ts';

/** Flink passes these on as text, so a `${NAME}` in one may be meant for another reader. */
const PASSED_ON = /^(kubernetes|containerized)\./;

function* checkProperty(spec: ClusterSpec, property: OwnProperty): Generator<Finding> {
  const { key, path, isOpen } = property;
  const isDropped = isFromVariable(property) ? propertyOf(spec, key) === undefined : !isLeftToPod(property);
  if (isOpen && isDropped) {
    const message = `Spillway must know ${key}, but the spec does not show the value of a variable in it; write the value out, or give the variable a plain value in spec.envVars`;
    yield (isFromVariable(property) || PASSED_ON.test(key) ? unused : invalid)(path, message);
  }
  if (isOpen || isFromVariable(property) || isShellKey(key)) return;
  const names = [...(spec.flinkProperties?.[key] ?? '').matchAll(/(?<!\$)\$\{([A-Z_][A-Z\d_]*)\}/g)];
  if (names.some(([, wanted]) => !spec.envVars?.some(({ name }) => name === wanted)))
    yield warning(
      path,
      'it refers to a variable that spec.envVars does not set, so Flink gets the text as it is; add the variable, or write $${NAME} to mean that text',
    );
}

export function* checkVariables(spec: ClusterSpec): Generator<Finding> {
  const { properties, overridden } = resolveProperties(spec);
  for (const property of properties.values()) yield* checkProperty(spec, property);
  for (const { key, value, path } of overridden) {
    if (propertyOf(spec, ...namesOf(key)) !== value)
      yield unused(path, `the spec's own properties set ${key} too, and win; keep one of them`);
  }
  for (const [i, { name, valueFrom }] of (spec.envVars ?? []).entries()) {
    if (valueFrom && name === SLOTS_VARIABLE)
      yield unused(
        ['envVars', i],
        `Spillway must know the slots; give it a plain value, or set ${SLOTS_KEY} in spec.flinkProperties`,
      );
    if (valueFrom && name === PROPERTIES_VARIABLE)
      yield warning(
        ['envVars', i],
        'Spillway cannot read this, so it cannot set directories of state, the backend, high availability, ports, memory, slots or parallelism; put any of those in spec.flinkProperties',
      );
  }
}
