import type { Environment } from '../runtime/controller/reconciler.ts';
import type { InterpreterOf } from './interpreters/registry.ts';
import type { MemberView } from './model/cluster.ts';
import type { Work } from './model/work.ts';
import type { HubState } from './state.ts';
import type { Writer } from './writes.ts';

/** What the hub's loops share. A write of our own wakes nobody, so its author wakes whoever reads it. */
export interface HubContext extends Pick<Environment, 'client' | 'events' | 'metrics' | 'settings' | 'log'> {
  state: HubState;
  writer: Writer;
  interpreterOf: InterpreterOf;
  members(): MemberView[];
  /** Why the API server does not enforce deletion protection, if it does not. */
  protectionProblem(): string | undefined;
  wakeBinding(key: string): void;
  wakeWork(work: Work): void;
  /** Whether the binding has news that it has not acted on yet. */
  isBindingPending(key: string): boolean;
  /** Whether more bindings have news than can have a pass at once. */
  isBacklogged(): boolean;
}
