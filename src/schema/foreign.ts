// Tells from an object's status whether another operator or Spillway has been running it.
import type { CommonStatus } from './conditions.ts';
import type { KubeObject } from './object.ts';

type Reported = KubeObject & { status?: CommonStatus };

export const ADOPT_ANNOTATION = 'spillway.dev/adopt';
/** The generation that `spillway migrate` checked. The other operator has never seen a later one. */
export const CHECKED_GENERATION_ANNOTATION = 'spillway.dev/checked-generation';
export const ADOPT_REMEDY = `To hand it to Spillway, stop that operator, then annotate it with ${ADOPT_ANNOTATION}=true or set --adopt all`;

export const asksForAdoption = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.[ADOPT_ANNOTATION] === 'true';

/**
 * Whether Spillway wrote this status. Only Spillway's has a Ready condition, and one written for a pause proves
 * nothing.
 */
export function isReported({ status }: Reported): boolean {
  const conditions = Array.isArray(status?.conditions) ? status.conditions : [];
  return conditions.some((condition) => condition?.type === 'Ready' && condition.reason !== 'Paused');
}

export function hasForeignStatus(object: Reported): boolean {
  const { conditions, lastUpdateTime, observedGeneration, ...rest } = object.status ?? {};
  return !isReported(object) && Object.keys(rest).length > 0;
}
