import { expect, test, vi } from 'vitest';
import { defaulted, integer, object } from '../../schema/builders.ts';
import { ready } from '../../schema/conditions.ts';
import { invalid } from '../../schema/spec-findings.ts';
import { callReconciler, FindingsCache } from './call-reconciler.ts';

const schema = object('A widget.', {
  spec: object('Its spec.', { size: defaulted(integer('Its size.'), 3) }),
});

function widgets(reconcile?: () => Promise<object>) {
  const check = vi.fn(({ spec }: any) => (spec.size > 0 ? [] : [invalid(['size'], 'must be positive')]));
  const reconciler: any = {
    definition: { schema, check },
    reconcile:
      reconcile ??
      (async ({ spec }: any, { specError }: any) => ({
        readiness: specError ?? ready('Applied', `size ${spec.size}`),
      })),
  };
  const cache = new FindingsCache();
  const call = (spec: object, metadata: object = {}) =>
    callReconciler<any>(reconciler, { metadata: { name: 'a', ...metadata }, spec }, {} as any, cache);
  return { call, check };
}

test('a reconciler gets the spec with its defaults, and the error of an invalid one', async () => {
  const { call } = widgets();
  expect(await call({})).toEqual({ readiness: ready('Applied', 'size 3'), findings: [], events: [] });
  expect(await call({ size: 0 })).toMatchObject({
    readiness: { type: 'Stalled', reason: 'InvalidSpec', message: 'spec.size: must be positive' },
    findings: [{ path: ['spec', 'size'] }],
  });
});

test.each([
  [{ resourceVersion: '2' }, 1],
  [{ generation: 2 }, 2],
  [{ uid: 'successor' }, 2],
  [{ labels: { a: 'b' } }, 2],
  [{ annotations: { a: 'b' } }, 2],
])('after a change of %j, the spec has been checked %i times', async (change, times) => {
  const { call, check } = widgets();
  await call({}, { uid: 'first', generation: 1 });
  await call({}, { uid: 'first', generation: 1, ...change });
  expect(check).toHaveBeenCalledTimes(times);
});

test('a pass that asks for no findings, such as a deletion, runs no check', async () => {
  const { call, check } = widgets(async () => ({ findings: [], removeFinalizer: true }));
  await call({});
  expect(check).not.toHaveBeenCalled();
});

test('a reconciler that trips over an invalid spec fails with the finding, and otherwise with its own error', async () => {
  const { call } = widgets(() => Promise.reject(new TypeError('size.map is not a function')));
  await expect(call({ size: 0 })).rejects.toMatchObject({ readiness: { reason: 'InvalidSpec' } });
  await expect(call({})).rejects.toThrow('size.map is not a function');
});
