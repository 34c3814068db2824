// The offline commands promise the verdict of kubectl and the API server, so both are asked here.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type ApiServer, startApiServer } from '../../sandbox/api-server.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { toCrd } from '../../src/schema/crd.ts';
import { withDefaults } from '../../src/schema/defaults.ts';
import { isBlocking } from '../../src/schema/finding.ts';
import { parseJson } from '../../src/schema/json.ts';
import type { ResourceDefinition } from '../../src/schema/resource-definition.ts';
import { admit, checkAsServer } from '../../src/manifests/admit.ts';
import { parseManifests } from '../../src/manifests/read.ts';
import { toYaml } from '../../src/manifests/yaml-output.ts';
import { KINDS } from '../../src/operator/kinds.ts';
import { startCli } from '../support/status-command.ts';

const flink = KINDS.find(({ resource }) => resource.kind === 'FlinkCluster')!;
/** Stores any value, so that the server shows what kubectl read. */
const echo: ResourceDefinition = {
  resource: { apiVersion: 'example.com/v1', kind: 'Echo', plural: 'echoes' },
  shortNames: [],
  columns: [],
  schema: { type: 'object', properties: { v: { 'x-kubernetes-preserve-unknown-fields': true } } },
  check: () => [],
  render: () => [],
};
const ECHO = 'apiVersion: example.com/v1\nkind: Echo\nmetadata: {name: a}\n';
const FLINK = 'apiVersion: flinkoperator.k8s.io/v1beta1\nkind: FlinkCluster\n';
const withSpec = (fields: string) =>
  `${FLINK}metadata: {name: a}\nspec: {image: {name: flink:1.20}, ${fields}}\n`;
const withMetadata = (fields: string) => `${FLINK}metadata: {${fields}}\nspec: {image: {name: flink:1.20}}\n`;

let server: ApiServer;
const run = (args: string, input?: string) => kubectl(server.kubeconfig, args.split(' '), { input });

async function serverReads(text: string): Promise<any[]> {
  const output = await run('create --dry-run=server --validate=strict -o json -f -', text);
  return output
    .trim()
    .split(/(?<=^})\n/m)
    .map(parseJson);
}

function weRead(text: string): any[] {
  const manifests = parseManifests({ file: 'f', text }, ({ level, message }) => {
    if (level === 'error') throw new Error(message);
  });
  return [...manifests].map(({ object }) => object);
}

beforeAll(async () => {
  server = await startApiServer();
  await run('apply -f -', toYaml([...KINDS, echo].map(toCrd)));
  await waitFor('the CRDs to be served', () => serverReads(`${ECHO}---\n${withSpec('')}`));
});
afterAll(() => server?.stop());

test('a CRD leaves room in the annotation that kubectl apply keeps it in', () => {
  for (const kind of KINDS) expect(JSON.stringify(toCrd(kind)).length).toBeLessThan(200 * 1024);
});

test('kubectl explain describes our fields and knows embedded ones', async () => {
  const explained = await waitFor('OpenAPI', () => run('explain flinkcluster.spec.taskManager.sidecars'));
  expect(explained).toContain('volumeMounts');
  expect(explained).toMatch(/DESCRIPTION:\s+\w+/);
});

describe('both accept, and fill the same defaults into', () => {
  test.each([
    '',
    'job: {jarFile: a.jar}, jobManager: {ingress: {}}, taskManager: {}',
    'job: null, jobManager: {ports: {ui: null}}, flinkProperties: {a: null, b: "1"}',
    'taskManager: {replicas: 0x2, resources: {limits: {cpu: 0.5, memory: 2Gi}, requests: {cpu: 1}}}',
    'taskManager: {replicas: 2.0, memoryOffHeapMin: 600M}',
    'envVars: [{name: A, value: "1"}, {name: A, value: "2"}]',
    'jobManager: {sidecars: [{name: s, ports: [{containerPort: 80}, {containerPort: 80}]}]}',
    'jobManager: {volumes: [{name: a}, {name: b, secret: {secretName: s, defaultMode: 0644}}]}',
    'jobManager: {securityContext: {runAsUser: 9007199254740993}}',
    'jobManager: {tolerations: [{operator: Exists, effect: ""}], livenessProbe: {tcpSocket: {port: rpc}}}',
    'taskManager: {volumeClaimTemplates: [{apiVersion: v1, kind: PersistentVolumeClaim, status: {}, metadata: {name: c, labels: {a: b}, creationTimestamp: null}}]}',
    'taskManager: {volumes: [{name: e, ephemeral: {volumeClaimTemplate: {metadata: {annotations: {a: b}}, spec: {}}}}]}',
    'podDisruptionBudget: {maxUnavailable: 50%}',
  ])('{%s}', async (fields) => {
    const [manifest] = weRead(withSpec(fields));
    const [stored] = await serverReads(withSpec(fields));
    expect(checkAsServer(flink, manifest)).toEqual([]);
    expect(withDefaults(flink.schema, manifest).spec).toEqual(stored.spec);
  });
});

describe('both reject, naming the same field', () => {
  test.each([
    ['autoSavePointSeconds', withSpec('job: {autoSavePointSeconds: 60}')],
    ['typo', withSpec('typo: null')],
    ['flinkVersion', withSpec('flinkVersion: 1.20')],
    ['slots', withSpec('flinkProperties: {slots: 2}')],
    ['enabled', withSpec('flinkProperties: {enabled: yes}')],
    ['recreateOnUpdate', withSpec('recreateOnUpdate: "true"')],
    ['accessScope', withSpec('jobManager: {accessScope: cluster}')],
    ['replicas', withSpec('taskManager: {replicas: "2"}')],
    ['replicas', withSpec('taskManager: {replicas: 1.5}')],
    ['replicas', withSpec('taskManager: {replicas: -1}')],
    ['containerPort', withSpec('jobManager: {sidecars: [{name: s, ports: [{containerPort: 2147483648}]}]}')],
    ['runAsUser', withSpec('jobManager: {securityContext: {runAsUser: 99999999999999999999}}')],
    ['emptydir', withSpec('jobManager: {volumes: [{name: a, emptydir: {}}]}')],
    ['mountPath', withSpec('jobManager: {volumeMounts: [{name: a}]}')],
    ['operator', withSpec('jobManager: {tolerations: [{operator: Equals}]}')],
    ['envVars', withSpec('envVars: [null]')],
    ['envVars', withSpec('envVars: {name: A}')],
    ['value', withSpec('envVars: [{name: A, value: 1}]')],
    ['maxUnavailable', withSpec('podDisruptionBudget: {maxUnavailable: 0.5}')],
    ...['2GB', '""', 'true', '{}', '{a: 1}', '[]', '[1]'].map((quantity) => [
      'memory',
      withSpec(`taskManager: {resources: {limits: {memory: ${quantity}}}}`),
    ]),
    ['image', `${FLINK}metadata: {name: a}\nspec: {}`],
    ['replicas', `${withSpec('')}replicas: 1`],
    ['typo', `${withSpec('')}status: {typo: 1}`],
    ['name', withMetadata('')],
    ['name', withMetadata('name: My_Job')],
    ['lables', withMetadata('name: a, lables: {}')],
    ['labels', withMetadata('name: a, labels: {a: two words}')],
    ['labels', withMetadata('name: a, labels: {a/b/c: d}')],
    ['annotations', withMetadata('name: a, annotations: {a: true}')],
  ])('%s (case %#)', async (field, text) => {
    const paths = checkAsServer(flink, weRead(text)[0]).filter(isBlocking);
    expect(paths.flatMap(({ path }) => path)).toContain(field);
    await expect(serverReads(text)).rejects.toThrow(new RegExp(`[." ]${field}\\b`));
  });
});

test('what kubectl get prints passes', async () => {
  await run('apply -f -', withSpec('job: {jarFile: /a.jar}'));
  await run('patch flinkcluster a --subresource=status --type=merge -p {"status":{"state":"Running"}}');
  for (const format of ['yaml', 'json']) {
    const [exported] = weRead(await run(`get flinkclusters --show-managed-fields -o ${format}`));
    expect(exported.status.state).toBe('Running');
    expect(admit(flink, exported).findings.filter(isBlocking)).toEqual([]);
  }
});

describe('YAML', () => {
  const SCALARS =
    `y n Yes oN off ~ Null nULL 0644 0o644 0O17 089 00 0o8 0x1F -0X1f 0x 0b11 +1 -0 1_000 _1 1_ 0_8
    1e3 1E+3 1e-7 1e21 1e400 1. .5 -.5 ._5 .5_0 1.20 -0.0 1.2.3 . + inf NaN 1:30 2020-01-01 2020-01-01T10:00:00Z
    9007199254740993 9223372036854775807 18446744073709551616000 0x1ffffffffffffffff << =`.split(/\s+/);
  const json = (v: string) =>
    `{"apiVersion":"example.com/v1","kind":"Echo","metadata":{"name":"a"},"v":${v}}`;
  const values = (objects: any[]) => objects.map(({ v }) => v);

  test.each([
    `[${SCALARS.join(', ')}]`,
    '{1: a, 1.20: b, yes: c, 0x10: d, "<<": e}',
    '{a: 1, a: 2}',
    '[&a {x: 1, z: 1}, &b {x: 2, w: 2}, {<<: [*a, *b], z: 3}, {x: 4, <<: *a}]',
    '[!!str 5, !!int "5", !!float 5, !!binary aGk=, !other 1]',
    '\n  a: [\n  "x",\n  y z\n  ]\n  b: {\n"c": 1\n}\n  d: 2',
    '\n  a: "x\ny"#comment\n  b: 1',
    `[cat, -, a:b, "it\\'s", {"a\\'": 1}, -]`,
    '|\r\n  a\r\n  \tb\r\n',
    '|\n  no final newline',
    '|+\n  a\n\n---\n',
    '|2\n  \ta',
    '\ta\t# tabs between things\n',
    'a\n  \t\n',
    '[\n\ta\n]',
  ])('is read as kubectl reads it: %j', async (yaml) => {
    const text = `${ECHO}v: ${yaml}`;
    expect(values(weRead(text))).toEqual(values(await serverReads(text)));
  });

  test.each([
    json('["\\/", "\\ud83d\\ude00", 1.0, 1e2, 9007199254740993]') + json('\n\t{"a": 1, "a": 2}'),
    `${json('1')}\n---\n${json('2')}`,
    `{"apiVersion":"example.com/v1","kind":"EchoList","items":[{"metadata":{"name":"a"},"v":1}]}`,
  ])('or JSON: %s', async (text) => {
    expect(values(weRead(text))).toEqual(values(await serverReads(text)));
  });

  test.each(['!!int 5.5', '.inf', '{~: a}', '{{ template }}', '&a [*a]', '1\n--- text'])(
    'is refused as kubectl refuses it: %j',
    async (yaml) => {
      expect(() => weRead(`${ECHO}v: ${yaml}\n`)).toThrow();
      await expect(serverReads(`${ECHO}v: ${yaml}\n`)).rejects.toThrow(
        /error (parsing|converting)|separator/,
      );
    },
  );

  test.each([
    '[http://host/path?query]',
    '[:a]',
    '"a\\/b"',
    '"\\ud83d\\ude00"',
    'a\u2028b',
    'a\x1b',
    '\n-\ta',
    '1\n\t\nw: 2',
    '"1"\n \t# comment',
    '|\n  \ta',
    'a # comment\n  \t',
    '&a.b 1',
  ])('is refused by kubectl itself, so needs no rule of ours: %j', async (yaml) => {
    await expect(serverReads(`${ECHO}v: ${yaml}\n`)).rejects.toThrow(/error (parsing|converting)/);
  });

  const job = (name: string, args: string) =>
    `apiVersion: spillway.dev/v1\nkind: FlinkJob\nmetadata: {name: ${name}}\nspec:\n  flinkCluster: a\n  jarRef: a.example/b\n  args:\n${args}`;
  const flaggedLines = async (command: string, text: string, ...flags: string[]) => {
    const { child, ended } = startCli(command, '-', ...flags);
    child.stdin.end(text);
    const { code, stdout, stderr } = await ended;
    const lines = [...(stdout + stderr).matchAll(/^<stdin>:(\d+):\d+: error/gm)].map(([, line]) =>
      Number(line),
    );
    return { code, stdout, lines };
  };

  test.each(['apply', 'apply --server-side'])(
    'is flagged exactly where %s changes an argument',
    async (verb) => {
      const more = `true false 8 -8 1.5 0.1 1.0 True NO 01234 1.10 0.000001 0.0000001 100000000000000000000 1e+21 0.12345678901234567890
      9223372036854775808 12345678901234567890 -9223372036854775809 2020-1-1 2020-01-01t10:00:00.10-05:00 12:30:45 !secret`;
      const typed = [...SCALARS, ...more.split(/\s+/), '2001-12-14 21:59:43.10'];
      const text = job('values', typed.map((each, index) => `    k${index}: ${each}\n`).join(''));
      const { spec } = parseJson(await run(`${verb} --dry-run=server -o json -f -`, text)) as any;
      const changed = typed.filter((each, index) => String(spec.args[`k${index}`]) !== each);
      expect(changed).toEqual(expect.arrayContaining(['01234', 'NO', '1.10']));
      expect((await flaggedLines('validate', text)).lines.map((line) => typed[line - 8])).toEqual(changed);
    },
  );

  test('is flagged where kubectl changes a key', async () => {
    const typed = [
      'a',
      'true',
      '8',
      '1.5',
      '0.001',
      '2020-01-01',
      'no',
      '010',
      '2.50',
      '3.14159265358979',
      '1234567.5',
      '0.00001',
    ];
    const text = job('keys', typed.map((each) => `    ${each}: v\n`).join(''));
    const [{ spec }] = await serverReads(text);
    const changed = typed.filter((each) => !(each in spec.args));
    expect(changed).toHaveLength(6);
    expect((await flaggedLines('validate', text)).lines.map((line) => typed[line - 8])).toEqual(changed);
  });

  test('that kubectl would change is refused by plan', async () => {
    const planned = await flaggedLines(
      'plan',
      job('zip', '    zip: 01234\n'),
      '--kubeconfig',
      server.kubeconfig,
    );
    expect(planned).toMatchObject({
      code: 1,
      lines: [8],
      stdout: expect.stringMatching(/spec.args.zip.*put it in quotes/),
    });
  });

  test.each(['8', 'true', '1.10'])("is no ConfigMap's value, for the API server too: %s", async (value) => {
    const text = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: ${value}}\n`;
    await expect(serverReads(text)).rejects.toThrow(/cannot unmarshal/);
    expect(await flaggedLines('validate', text)).toMatchObject({ code: 1, lines: [4] });
  });

  test('is written so that kubectl reads it back', async () => {
    const texts = [
      ...SCALARS,
      '',
      ' a',
      'a: b',
      'a #b',
      'a\n---\nb\n',
      'a\n\n',
      '\ta\n',
      'é😀\x7f\x85\u2028\uFEFF',
    ];
    const keys = Object.fromEntries([...texts, 'k'.repeat(2000)].map((text) => [text, text]));
    const v = [texts, keys, 2n ** 63n - 1n, 1e-7, 1e21, 0.5, [[], {}, [null]]];
    expect(values(await serverReads(toYaml([{ ...weRead(ECHO)[0], v }])))).toEqual([v]);
  });
});
