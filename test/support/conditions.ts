import { expect } from 'vitest';

export function conditionOf(object: any, type: string) {
  return object.status?.conditions?.find((condition: any) => condition.type === type);
}

/** Checks the rules for conditions that `kubectl wait` and Flux rely on. */
export function expectSoundStatus(object: any) {
  const holding = ['Ready', 'Reconciling', 'Stalled'].filter(
    (type) => conditionOf(object, type)?.status === 'True',
  );
  expect(holding, 'exactly one of Ready, Reconciling and Stalled holds').toHaveLength(1);
  expect(conditionOf(object, 'Ready'), 'Ready is always there').toBeDefined();
  expect(object.status.observedGeneration).toBeLessThanOrEqual(object.metadata.generation);
  for (const { type, status, reason, observedGeneration } of object.status.conditions) {
    if (!type.endsWith('Ready') && !['StateProtected', 'Running'].includes(type))
      expect(status, `${type} appears only while true`).toBe('True');
    expect(reason).toMatch(/^[A-Z][A-Za-z]+$/);
    expect(observedGeneration).toBe(object.status.observedGeneration);
  }
}
