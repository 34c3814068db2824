// What an engine and `spillway plan` promise each other. An engine answers with its own planners, run against
// a pass that can change nothing.
import type { Readiness } from '../schema/conditions.ts';
import type { KubeObject, Resource } from '../schema/object.ts';
import type { Source } from '../kube/cache.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ReconcileContext } from '../runtime/controller/reconciler.ts';

export interface Step {
  /** For the one-line summary, such as "roll 3 brokers". A step without one is left out of that. */
  brief?: string;
  detail: string;
  /** It stops or replaces something that runs. */
  isDisruptive?: boolean;
}

export interface Preview {
  steps: Step[];
  /** Stalled if the operator would refuse to go on after the steps, and Reconciling if it would wait. */
  blockedBy?: Readiness;
  notes?: string[];
}

export interface Change<T> {
  /** Absent if it is new. */
  before?: T;
  /** As the API server would store it, with the present status. */
  after: T;
}

export interface Previewer<T extends KubeObject = KubeObject> {
  resource: Resource;
  sources: Source[];
  /** What `pass.children` is told to perform is only noted, and shows in its later answers. */
  preview(change: Change<T>, context: ReconcileContext): Promise<Preview>;
  /** From the two specs and the status alone: for a copy in a member, or where the user may not look further. */
  estimate(change: Required<Change<T>>): Preview;
  /** Closes its connections. */
  close?(): void;
}

export interface PreviewContext {
  /** It reads, and only pretends to write. */
  client: KubeClient;
  isDirect: boolean;
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function summarize({ steps, blockedBy }: Preview): string {
  if (blockedBy?.type === 'Stalled') return `refused: ${blockedBy.message}`;
  const briefs = steps.flatMap(({ brief }) => brief ?? []).join(', then ');
  if (blockedBy) return `${briefs && `${briefs}, then `}wait: ${blockedBy.message}`;
  if (steps.some(({ isDisruptive }) => isDisruptive)) return briefs;
  return briefs ? `${briefs}; no restart` : 'no restart';
}
