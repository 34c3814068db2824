// Runs the real linter, with the project's configuration, on a small tree in which each rule is broken once.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { APIS } from '../../src/apis/index.ts';

const SERVED = APIS.map(({ group }) => `${group}/v1`);

const LAYERS = 'spillway(layers)';
const API_GROUP = 'spillway(no-api-group)';
const CYCLE = 'import(no-cycle)';

/** Each file under src/, its text, and the rule that it breaks. */
const FILES: [string, string, string?][] = [
  ['apis/koperator/schema.ts', "export type Spec = 'kafka.banzaicloud.io';"],
  ['engines/kafka/model.ts', "export type Model = 'spillway.dev/revision';"],
  ['apis/koperator/to-model.ts', "export type { Model } from '../../engines/kafka/model.ts';"],
  ['apis/index.ts', "export * from './koperator/schema.ts';"],
  [
    'engines/kafka/type.ts',
    "import type { Spec } from '../../apis/koperator/schema.ts';\nexport type A = Spec;",
    LAYERS,
  ],
  ['engines/kafka/inline.ts', "export type A = import('../../apis/koperator/schema.ts').Spec;", LAYERS],
  ['engines/kafka/lazy.ts', "export const a = import('../../apis/index.ts');", LAYERS],
  [
    'engines/kafka/fixture.test.ts',
    "export * from '../../apis/index.ts';\nexport const a = 'spark.apache.org';",
  ],
  ['engines/spark/other-engine.ts', "export * from '../kafka/model.ts';", LAYERS],
  ['apis/strimzi/other-api.ts', "export * from '../koperator/schema.ts';", LAYERS],
  ['view/past-the-index.ts', "export * from '../apis/koperator/schema.ts';", LAYERS],
  ['unlisted/a.ts', "export * from '../apis/index.ts';", LAYERS],
  ['kube/a.ts', "import type { B } from './b.ts';\nexport type A = B[];", CYCLE],
  ['kube/b.ts', "import type { A } from './a.ts';\nexport type B = { a: A };", CYCLE],
  ...SERVED.map((version, index): [string, string, string] => [
    `engines/new/group-${index}.ts`,
    `export const a = '${version}';`,
    API_GROUP,
  ]),
];

test('the linter refuses imports against the layers, cycles, and an API group in an engine', () => {
  const cwd = mkdtempSync(join(tmpdir(), 'lint-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  symlinkSync(resolve('scripts'), join(cwd, 'scripts'));
  writeFileSync(join(cwd, '.oxlintrc.json'), readFileSync('.oxlintrc.json'));
  for (const [file, text] of FILES) {
    mkdirSync(dirname(join(cwd, 'src', file)), { recursive: true });
    writeFileSync(join(cwd, 'src', file), text);
  }
  const { stdout } = spawnSync(resolve('node_modules/.bin/oxlint'), ['--format', 'json', 'src'], {
    cwd,
    encoding: 'utf8',
  });
  const found = JSON.parse(stdout).diagnostics.map(({ filename, code }: any) => `${filename} ${code}`);
  expect(found.sort()).toEqual(FILES.flatMap(([file, , rule]) => (rule ? `src/${file} ${rule}` : [])).sort());
});
