// Every kind that Spillway serves, as the commands and the generators need them.
import { APIS } from '../apis/index.ts';
import type { Api } from '../contracts/api.ts';
import type { Interpreter } from '../contracts/interpreter.ts';
import { FLEET_KINDS } from '../fleet/model/kinds.ts';
import { withPrivatePorts } from '../runtime/children/private-ports-kind.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';

/** The APIs' kinds, with a `check` and `render` that include the NetworkPolicy which the runtime would add. */
export const definitionsOf = (apis: Api[]): ResourceDefinition[] =>
  apis.flatMap(({ kinds }) => kinds.map(({ definition }) => withPrivatePorts(definition)));

export const interpretersOf = (apis: Api[]): Interpreter[] =>
  apis.flatMap(({ kinds }) => kinds.map(({ interpreter }) => interpreter));

/** The kinds that a member runs. A hub serves them too, as templates. */
export const ENGINE_KINDS = definitionsOf(APIS);

export const KINDS: ResourceDefinition[] = [...ENGINE_KINDS, ...FLEET_KINDS];

/** The kinds that nobody has to ask for with `--apis`. */
export const DEFAULT_KINDS = [
  ...definitionsOf(APIS.filter(({ activation }) => activation !== 'opt-in')),
  ...FLEET_KINDS,
];

export const INTERPRETERS = interpretersOf(APIS);
