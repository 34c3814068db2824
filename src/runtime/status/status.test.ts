import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { conditionOf, expectSoundStatus } from '../../../test/support/conditions.ts';
import { ready, reconciling, stalled, type Readiness } from '../../schema/conditions.ts';
import type { Finding } from '../../schema/finding.ts';
import { eventsBetween, pausedStatus, reportedStatus, writeStatus, type ManagedObject } from './status.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

const NEW: ManagedObject = { apiVersion: 'test/v1', kind: 'Thing', metadata: { name: 'a', generation: 1 } };
const RUNNING = ready('Running', 'It runs');
const STARTING = reconciling('Starting', 'It starts');
const BROKEN = stalled('JobFailed', 'Mend it');

const finding = (severity: Finding['severity'], field: string): Finding => ({
  severity,
  path: ['spec', field],
  message: 'why',
});

function after(
  object: ManagedObject,
  readiness: Readiness,
  { findings = [] as Finding[], now = 0 } = {},
): ManagedObject {
  return { ...object, status: reportedStatus(object, { status: object.status, readiness, findings }, now) };
}
const paused = (object: ManagedObject, now = 0): ManagedObject => ({
  ...object,
  status: pausedStatus(object, now),
});
const edited = (object: ManagedObject): ManagedObject => ({
  ...object,
  metadata: { ...object.metadata, generation: object.metadata.generation! + 1 },
});
const typesOf = ({ status }: ManagedObject) => status?.conditions?.map(({ type }) => type);

describe('a report', () => {
  it('is sound after any history, and repeating it later changes nothing', () => {
    const step = fc.record({
      readiness: fc.constantFrom(RUNNING, STARTING, BROKEN),
      findings: fc.subarray([finding('ignored', 'a'), finding('warning', 'b'), finding('invalid', 'c')]),
      before: fc.subarray<(object: ManagedObject) => ManagedObject>([paused, edited]),
    });
    const property = fc.property(fc.array(step, { minLength: 1 }), (steps) => {
      let object = NEW;
      for (const [i, { readiness, findings, before }] of steps.entries()) {
        for (const change of before) object = change(object);
        object = after(object, readiness, { findings, now: i * 1000 });
        expectSoundStatus(object);
        expect(conditionOf(object, readiness.type)).toMatchObject({
          status: 'True',
          reason: readiness.reason,
        });
        expect(typesOf(object)).not.toContain('Paused');
        const repeated = after(object, readiness, { findings, now: 1e9 });
        expect(repeated).toEqual(object);
        expect(eventsBetween(object.status, repeated.status!)).toEqual([]);
      }
    });
    fc.assert(property);
  });

  it('moves lastTransitionTime only when a condition flips', () => {
    const stuck = after(after(NEW, STARTING, { now: 1000 }), BROKEN, { now: 2000 });
    expect(conditionOf(stuck, 'Ready').lastTransitionTime).toBe('1970-01-01T00:00:01Z');
    expect(conditionOf(stuck, 'Stalled').lastTransitionTime).toBe('1970-01-01T00:00:02Z');
    const mended = after(stuck, RUNNING, { now: 3000 });
    expect(conditionOf(mended, 'Ready').lastTransitionTime).toBe('1970-01-01T00:00:03Z');
  });

  it('lists ignored fields and warnings apart', () => {
    const findings = [finding('ignored', 'a'), finding('warning', 'b'), finding('ignored', 'c')];
    const object = after(NEW, RUNNING, { findings });
    expect(conditionOf(object, 'FieldsIgnored').message).toBe('spec.a: why\nspec.c: why');
    expect(conditionOf(object, 'SpecWarnings').message).toBe('spec.b: why');
  });

  it('cuts a long message between characters', () => {
    const { message } = conditionOf(after(NEW, stalled('JobFailed', `a${'🌊'.repeat(20_000)}`)), 'Stalled');
    expect(message).toMatch(/^a🌊{8191}…$/u);
  });
});

describe('a pause', () => {
  it('keeps the last report at its own generation, but claims no work under way', () => {
    const object = paused(edited(after(NEW, STARTING)));
    expect(typesOf(object)).toEqual(['Ready', 'Paused']);
    expect([object.status?.observedGeneration, conditionOf(object, 'Ready').observedGeneration]).toEqual([
      1, 1,
    ]);
    expect(paused(object, 1e9)).toEqual(object);
  });

  it('gives a new object a Ready condition', () => {
    expect(conditionOf(paused(NEW), 'Ready')).toMatchObject({ status: 'False', reason: 'Paused' });
  });
});

it.each<[string, ManagedObject, ManagedObject, string[]]>([
  ['work under way', NEW, after(NEW, STARTING), []],
  ['becoming ready', after(NEW, STARTING), after(NEW, RUNNING), ['Normal Running']],
  ['new words for being ready', after(NEW, RUNNING), after(NEW, ready('Running', 'Still')), []],
  ['stalling', after(NEW, RUNNING), after(NEW, BROKEN), ['Warning JobFailed']],
  ['another fault', after(NEW, BROKEN), after(NEW, stalled('JobFailed', 'And this')), ['Warning JobFailed']],
  ['a pause', after(NEW, RUNNING), paused(after(NEW, RUNNING)), ['Normal Paused']],
  [
    'an ignored field',
    NEW,
    after(NEW, STARTING, { findings: [finding('ignored', 'a')] }),
    ['Warning FieldsIgnored'],
  ],
])('the Events for %s', (_, before, { status }, expected) => {
  expect(eventsBetween(before.status, status!).map(({ type, reason }) => `${type} ${reason}`)).toEqual(
    expected,
  );
});

describe('a status write with no reply', () => {
  function write(isCarriedOut: boolean) {
    let stored = NEW;
    const client: any = {
      get: async () => stored,
      async replace(_: unknown, object: ManagedObject) {
        if (isCarriedOut) stored = object;
        throw new Error('other side closed');
      },
    };
    return writeStatus(client, { write: (_: unknown, reply: unknown) => reply } as any, NEW, {
      observedGeneration: 1,
    });
  }

  it('counts as written if it was, so that its Events follow', () => expect(write(true)).resolves.toBe(true));
  it('fails if it was not', () => expect(write(false)).rejects.toThrow('other side closed'));
});
