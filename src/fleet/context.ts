import type { Environment } from '../runtime/controller/reconciler.ts';
import type { InterpreterOf } from './interpreters/registry.ts';
import type { MemberView } from './model/cluster.ts';
import type { Work } from './model/work.ts';
import type { HubState } from './state.ts';
import type { Writer } from './writes.ts';

/** What the hub's controllers share. Our own writes wake nobody, so a writer must wake the readers itself. */
export interface HubContext extends Pick<Environment, 'client' | 'events' | 'metrics' | 'settings' | 'log'> {
  state: HubState;
  writer: Writer;
  interpreterOf: InterpreterOf;
  members(): MemberView[];
  /** Why the API server does not enforce deletion protection, if it does not. */
  protectionProblem(): string | undefined;
  wakeBinding(key: string): void;
  wakeWork(work: Work): void;
  /** Whether the binding is queued for a pass. */
  isBindingPending(key: string): boolean;
  /** Whether more bindings are queued than can have a pass at once. */
  isBacklogged(): boolean;
}
