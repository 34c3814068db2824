// Finds the interpreter of a kind.
import {
  INDEPENDENT_COPIES_ANNOTATION,
  type Interpreted,
  type Interpreter,
} from '../../contracts/interpreter.ts';
import type { KindName } from '../../kube/kind-watches.ts';
import { groupOf } from '../model/names.ts';
import { CORE_INTERPRETERS } from './core.ts';
import { JOB_INTERPRETERS } from './jobs.ts';
import { WORKLOAD_INTERPRETERS } from './workloads.ts';

export type InterpreterOf = (kind: KindName) => Interpreter;

/** The built-in interpreters and the engines'. Any other kind gets one with no hooks. */
export function interpretersWith(engines: Interpreter[]): InterpreterOf {
  const all = [...WORKLOAD_INTERPRETERS, ...JOB_INTERPRETERS, ...CORE_INTERPRETERS, ...engines];
  return ({ apiVersion, kind }) => {
    const group = groupOf(apiVersion);
    return all.find((each) => each.kind === kind && each.group === group) ?? { group, kind };
  };
}

export function mustRunOnce(object: Interpreted, interpreter: Interpreter): boolean {
  return (
    object.metadata.annotations?.[INDEPENDENT_COPIES_ANNOTATION] !== 'true' &&
    (interpreter.isSingle?.(object) ?? false)
  );
}

/** Whether the object takes its state along when it changes member. */
export const isHandedOver = (object: Interpreted, interpreter: Interpreter): boolean =>
  interpreter.handover !== undefined && mustRunOnce(object, interpreter);
