// The conditions that every kind's status has.
import type { Reason } from './reasons.ts';
import { choice, integer, list, object, required, text, type Infer } from './builders.ts';

const condition = object('One aspect of the present state.', {
  type: required(text('The aspect.')),
  status: required(choice('Whether it holds.', ['True', 'False', 'Unknown'])),
  reason: required(text('A stable code for the cause.')),
  message: required(text('The cause, and what to do about it.')),
  lastTransitionTime: required(text('When status last changed.', { format: 'date-time' })),
  observedGeneration: integer('The generation that was judged.', { format: 'int64' }),
});

/** Some APIs' users wait for this condition. It restates the status, so it is neither news nor a warning. */
export const RUNNING_CONDITION = 'Running';

export type Condition = Infer<typeof condition>;

/** The status fields that every kind has. */
export const commonStatusFields = {
  observedGeneration: integer('The generation of the spec that this status describes.', { format: 'int64' }),
  conditions: list(
    'Ready is the summary. The others appear only while true: Reconciling (work is under way), Stalled (it needs you), Paused, FieldsIgnored and SpecWarnings.',
    condition,
    { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] },
  ),
  lastUpdateTime: text('When this status last changed.'),
};

export interface CommonStatus {
  observedGeneration?: number;
  conditions?: Condition[];
  lastUpdateTime?: string;
}

/** An object's state is exactly one of these three, so its conditions cannot contradict each other. */
export interface Readiness {
  type: 'Ready' | 'Reconciling' | 'Stalled';
  reason: Reason;
  message: string;
}

export const ready = (reason: Reason, message: string): Readiness => ({ type: 'Ready', reason, message });
export const reconciling = (reason: Reason, message: string): Readiness => ({
  type: 'Reconciling',
  reason,
  message,
});
export const stalled = (reason: Reason, message: string): Readiness => ({ type: 'Stalled', reason, message });

/** RFC 3339 in whole seconds, as Kubernetes writes times. */
export function timestamp(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19)}Z`;
}
