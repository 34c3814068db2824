import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import type { ApiServer } from '../../../sandbox/api-server.ts';
import { kubectl } from '../../../sandbox/kubectl.ts';
import { waitFor } from '../../../sandbox/wait.ts';
import { toCrd } from '../../../src/schema/crd.ts';
import { matchesLabels, type LabelSelector } from '../../../src/schema/labels.ts';
import { parseQuantity } from '../../../src/schema/quantity.ts';
import { parseDuration } from '../../../src/engines/flink/model/duration.ts';
import { evaluateTemplate } from '../../../src/fleet/scheduling/json-path.ts';
import { findAccess } from '../../../src/kube/access.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { hasCode } from '../../../src/kube/errors.ts';
import { CONFIG_MAPS } from '../../../src/kube/resources.ts';
import { isLabelSelector } from '../../../src/manifests/metadata.ts';
import { samples, textsOf } from '../../support/samples.ts';

const NEAR = (actual: string) => `${actual} >= self.low && ${actual} <= self.high`;

export function kubernetesParsers(server: ApiServer) {
  const run = (args: string[], input?: object) =>
    kubectl(server.kubeconfig, args, { input: input && JSON.stringify(input) });

  async function clientForTest() {
    const client = new KubeClient(await findAccess(server.kubeconfig, undefined), { timeoutMs: 30_000 });
    onTestFinished(() => client.close());
    return client;
  }

  /** A CRD's rules run Kubernetes' own parsers. The function that it returns says whether a text passes `rule`. */
  async function judgeBy(kind: string, rule: string) {
    const client = await clientForTest();
    const resource = { apiVersion: 'example.com/v1', kind, plural: `${kind.toLowerCase()}s` };
    const properties = {
      text: { type: 'string', maxLength: 64 },
      low: { type: 'number' },
      high: { type: 'number' },
    };
    const spec = { type: 'object', properties, 'x-kubernetes-validations': [{ rule }] };
    const schema: any = { type: 'object', properties: { spec } };
    await run(
      ['apply', '-f', '-'],
      toCrd({ resource, schema, shortNames: [], columns: [], check: () => [], render: () => [] }),
    );
    await waitFor('the CRD to be served', () => client.list(resource, 'default'));
    return (text: string, low = -1e300, high = 1e300) => {
      const object = {
        ...resource,
        plural: undefined,
        metadata: { name: 'a', namespace: 'default' },
        spec: { text, low, high },
      };
      return client.create(resource, object, { dryRun: true }).then(
        () => true,
        (error: unknown) => (hasCode(error, 422) ? false : Promise.reject(error)),
      );
    };
  }

  test('quantities', async () => {
    const passes = await judgeBy('Amount', NEAR('quantity(self.text).asApproximateFloat()'));
    const suffix = fc.constantFrom(
      '',
      ...'n u m k K M G T P E Ki Mi Gi Ti Pi Ei ki e3 E-2 e+10 e B'.split(' '),
    );
    const texts = samples(
      fc.tuple(fc.constantFrom('', '', '+', '-'), textsOf(Array.from('00159.'), 5), suffix),
      400,
    );
    for (const text of texts.map((parts) => parts.join(''))) {
      const ours = parseQuantity(text);
      // Kubernetes also reads a number with no digit as 0. It rounds up to a billionth, and stops at 8Ei.
      if (ours === undefined) expect(/^[+-]?\.?\d/.test(text) && (await passes(text)), text).toBe(false);
      else if (Math.abs(ours) < 2 ** 63) {
        const margin = Math.abs(ours) * 1e-12 + 1e-9;
        expect(await passes(text, ours - margin, ours + margin), text).toBe(true);
        expect(await passes(text, ours + 2 * margin), text).toBe(false);
      }
    }
  });

  test("Go's durations", async () => {
    const passes = await judgeBy('Span', NEAR('double(duration(self.text).getMilliseconds())'));
    const part = fc.tuple(
      textsOf(Array.from('0159.'), 3),
      fc.constantFrom(...'ns us µs μs ms s s m m h h d S '.split(' ')),
    );
    const texts = samples(fc.tuple(fc.constantFrom('', '', '+', ' '), fc.array(part, { maxLength: 2 })), 400);
    for (const text of new Set(texts.map((parts) => parts.flat(2).join('')))) {
      const ours = parseDuration(text);
      expect(await (ours === undefined ? passes(text) : passes(text, ours - 1.001, ours + 0.001)), text).toBe(
        ours !== undefined,
      );
    }
  });

  test('label selectors', async () => {
    const client = await clientForTest();
    const key = fc.constantFrom(
      'a',
      'b',
      'example.com/a',
      'Example.com/a',
      'a/b/c',
      '-a',
      'constructor',
      'é',
      '',
    );
    const value = fc.constantFrom('1', '2', '', 'a-', 'a b', 'a'.repeat(64));
    const values = fc.array(value, { minLength: 1, maxLength: 2 }).map(String);
    const requirement = fc.oneof(
      fc.tuple(fc.constantFrom('', '!', '! '), key),
      fc.tuple(key, fc.constantFrom('=', '==', ' != ', '=!', '==='), value),
      fc.tuple(
        key,
        fc.constantFrom(' in (', ' notin(', 'in(', ' in '),
        values,
        fc.constantFrom(')', ') ', ''),
      ),
    );
    const selectors = fc
      .array(requirement, { minLength: 1, maxLength: 2 })
      .map((all) => all.map((parts) => parts.join('')).join());
    for (const labelSelector of samples(selectors, 500).filter(Boolean)) {
      const isTaken = await client.list(CONFIG_MAPS, 'default', { labelSelector }).then(
        () => true,
        (error: unknown) => (hasCode(error, 400) ? false : Promise.reject(error)),
      );
      expect(isLabelSelector(labelSelector), labelSelector).toBe(isTaken);
    }
  });

  test('what label selectors match', async () => {
    const client = await clientForTest();
    const [key, value] = [fc.constantFrom('a', 'constructor'), fc.constantFrom('1', '2')];
    const objects = samples(fc.dictionary(key, value), 20).map((labels, i) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `m${10 + i}`, namespace: 'kube-node-lease', labels },
    }));
    for (const object of objects) await client.create(CONFIG_MAPS, object);
    const operator = fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist');
    const expression = fc.record({
      key,
      operator,
      values: fc.uniqueArray(value, { minLength: 1, maxLength: 2 }),
    });
    const selectors: LabelSelector[] = samples(
      fc.record({
        matchLabels: fc.dictionary(key, value, { maxKeys: 1 }),
        matchExpressions: fc.array(expression, { maxLength: 2 }),
      }),
      100,
    );
    for (const selector of selectors) {
      const labelSelector = [
        ...Object.entries(selector.matchLabels!).map((pair) => pair.join('=')),
        ...selector.matchExpressions!.map(({ key: name, operator: kind, values }) =>
          kind.endsWith('In')
            ? `${name} ${kind.toLowerCase()} (${values!.join()})`
            : `${kind === 'Exists' ? '' : '!'}${name}`,
        ),
      ].join();
      const { items } = await client.list(CONFIG_MAPS, 'kube-node-lease', { labelSelector });
      const ours = objects.filter(({ metadata }) => matchesLabels(selector, metadata.labels));
      expect(
        ours.map(({ metadata }) => metadata.name),
        labelSelector,
      ).toEqual(items.map(({ metadata }) => metadata.name));
    }
  });

  test('JSONPath', async () => {
    const leaf = { a: 'x y', 'b-c': 7, 'd.e': true, é: '日本', n: 0.5 };
    const list = [
      { type: 'A', ...leaf },
      { type: 'B b', s: { t: 'u' }, a: 'z' },
    ];
    const root = {
      apiVersion: 'example.com/v1',
      kind: 'Any',
      metadata: { name: 'a' },
      v: { ...leaf, list, m: leaf },
    };
    const middle = fc.constantFrom(
      '',
      '.m',
      "['m']",
      '.list[0]',
      '.list[-1]',
      '.list[2]',
      '.list[-3]',
      "['list'][1]",
      '.list[?(@.type=="A")]',
      ".list[?(@.type == 'B b')]",
      '.list[?(@.s.t=="u")]',
      '.list[?(@.type=="C")]',
    );
    const end = fc.constantFrom(
      '.a',
      "['a']",
      '.b-c',
      String.raw`.d\.e`,
      '.é',
      '.n',
      '.s.t',
      '.A',
      '.constructor',
    );
    const pieces = fc.tuple(
      fc.constantFrom('{', 'id-{ ', '{$'),
      fc.constant('.v'),
      middle,
      end,
      fc.constantFrom('}', ' }.x'),
    );
    const templates = samples(
      pieces.map((parts) => parts.join('')),
      600,
    );
    const ask = (template: string) =>
      run(
        [
          'patch',
          '--local',
          '--type=merge',
          '-p',
          '{}',
          '-f',
          '-',
          '--allow-missing-template-keys=true',
          '-o',
          `jsonpath=${template}`,
        ],
        root,
      );
    // An index beyond the end fails the whole of a template, so those are asked alone.
    const isBeyond = (template: string) => /\[(2|-3)\]/.test(template);
    const within = templates.filter((template) => !isBeyond(template));
    const answers = (await ask(within.join('|'))).split('|');
    for (const [i, template] of within.entries()) {
      const isFound = answers[i] !== template.replace(/\{.*\}/, '');
      expect(evaluateTemplate(template, root), template).toEqual(
        isFound ? { text: answers[i] } : { problem: expect.stringContaining('finds nothing') },
      );
    }
    for (const template of templates.filter(isBeyond).slice(0, 4)) {
      await expect(ask(template)).rejects.toThrow('out of bounds');
      expect(evaluateTemplate(template, root)).toHaveProperty('problem');
    }
  });
}
