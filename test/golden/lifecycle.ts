// Runs the operator second by second on a stopped clock, and writes down what changes in each second.
import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import { setImmediate } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import { ApiServer } from './api-server.ts';
import { canonical, hash } from './expected-file.ts';
import { crds } from './offline.ts';
import { startOperator } from './operator.ts';
import { Workloads } from './workloads.ts';

const START = Date.parse('2030-01-01T00:00:00Z');
const REFERENCED = {
  Secret: ['vault', 'gcp', 'pull', 'login'],
  ConfigMap: ['shared', 'hadoop'],
  ServiceAccount: ['flink'],
  PriorityClass: ['high'],
};
const SCHEMAS = new Map<string, any>(
  crds().map(({ spec }: any) => [
    `${spec.group}/${spec.names.kind}`,
    spec.versions[0].schema.openAPIV3Schema,
  ]),
);
const schemaOf = ({ apiVersion, kind }: any) => SCHEMAS.get(`${apiVersion.split('/')[0]}/${kind}`);

function withDefaults(schema: any, value: any): any {
  if (!schema || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withDefaults(schema.items, item));
  const { properties = {}, additionalProperties } = schema;
  const filled = { ...value };
  for (const key of Object.keys(properties))
    if ('default' in properties[key]) filled[key] ??= properties[key].default;
  for (const key of Object.keys(filled))
    filled[key] = withDefaults(properties[key] ?? additionalProperties, filled[key]);
  return filled;
}

function* leavesOf(value: any, path: string): Generator<[string, string]> {
  const json = JSON.stringify(value);
  if (json === undefined) return;
  if (typeof value !== 'object' || value === null || json.length < 100) yield [path, json];
  else if (path.endsWith('.conditions'))
    for (const { type, status, reason, message, ...rest } of value)
      yield [`${path}.${type}`, `${status} ${reason} ${JSON.stringify([message, ...Object.values(rest)])}`];
  else for (const [key, member] of Object.entries(value)) yield* leavesOf(member, `${path}.${key}`);
}

/** A resource's status line by line, and each child as a hash and the labels and annotations that are Spillway's. */
function* describe(object: any): Generator<[string, string]> {
  const {
    kind,
    metadata: { resourceVersion, ...metadata },
    status,
    ...content
  } = object;
  const title = `${kind}/${metadata.name}`;
  if (kind === 'Event')
    yield [
      `Event ${content.involvedObject.name} ${content.type} ${content.reason}: ${content.message}`,
      `x${content.count}`,
    ];
  else if (schemaOf(object))
    yield* leavesOf(
      canonical({ annotations: metadata.annotations, finalizers: metadata.finalizers, status }),
      title,
    );
  else if (kind !== 'Pod' || schemaOf(metadata.ownerReferences[0])) {
    const own = Object.entries({ ...metadata.labels, ...metadata.annotations }).filter(([key]) =>
      /^spillway.dev\/(applied|revision)$/.test(key),
    );
    yield [title, [hash({ metadata, content }), ...own.map((pair) => pair.join('='))].join(' ')];
  }
}

export class Lifecycle {
  readonly server = new ApiServer((object) => withDefaults(schemaOf(object), object));
  readonly #workloads = new Workloads(this.server);
  readonly #lines: string[] = [];
  readonly #described = new WeakMap<object, [string, string][]>();
  #last = new Map<string, string>();
  #journalLength = 0;

  /** Returns what happened. */
  static async record(
    engine: string,
    story: (lifecycle: Lifecycle) => Promise<void>,
    apis?: string[],
  ): Promise<string> {
    onTestFinished(() => {
      vi.useRealTimers();
      vi.restoreAllMocks();
      syncBuiltinESMExports();
    });
    vi.useFakeTimers({
      now: START,
      toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'],
    });
    // Constants, so that no result depends on how often the operator draws.
    vi.spyOn(crypto, 'randomBytes').mockImplementation((length) => Buffer.alloc(length, 7));
    vi.spyOn(crypto, 'randomUUID').mockReturnValue('07070707-0707-4707-8707-070707070707');
    syncBuiltinESMExports();
    vi.spyOn(Math, 'random').mockReturnValue(0);
    const lifecycle = new Lifecycle();
    const { server } = lifecycle;
    server.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'data' } });
    server.create({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: 'node', labels: { 'topology.kubernetes.io/zone': 'a' } },
      status: { addresses: [{ type: 'InternalIP', address: '192.0.2.2' }] },
    });
    const data = { key: Buffer.from('a-stored-secret').toString('base64') };
    for (const [kind, names] of Object.entries(REFERENCED))
      for (const name of names)
        server.create({ apiVersion: 'v1', kind, metadata: { name, namespace: 'data' }, data });
    lifecycle.#last = lifecycle.#snapshot();
    const stop = await startOperator(server, lifecycle.#workloads, engine, apis);
    await story(lifecycle).finally(stop);
    return `${lifecycle.#lines.join('\n')}\n`;
  }

  /** Makes a change, and lets `seconds` pass. */
  async step(title: string, seconds: number, change: () => unknown = () => undefined): Promise<void> {
    this.#lines.push(`# ${title}`);
    change();
    await this.#settle();
    await vi.dynamicImportSettled();
    for (let second = 0; second < seconds; second++) {
      await this.#settle();
      this.#writeChanges();
      this.#workloads.step();
      await this.#settle();
      // Not the async form: every pass then runs at a whole second, however many steps it takes.
      vi.advanceTimersByTime(1000);
    }
  }

  create(manifest: any, seconds: number) {
    return this.step(`create ${manifest.kind}`, seconds, () => this.server.create(manifest));
  }

  edit({ kind, metadata }: any, patch: object, seconds: number) {
    return this.step(`edit ${kind}: ${JSON.stringify(patch)}`, seconds, () =>
      this.server.patch(this.server.get(kind, metadata.name), patch),
    );
  }

  delete(object: any, seconds: number) {
    return this.step(`delete ${object.kind}/${object.metadata.name}`, seconds, () =>
      this.server.delete(object),
    );
  }

  /** Until the operator has nothing left to do in this instant, files and modules that it reads included. */
  async #settle(): Promise<void> {
    for (let quiet = 0; quiet < 4; quiet++) {
      const { version } = this.server;
      await setImmediate();
      vi.advanceTimersByTime(0);
      const isReading = process
        .getActiveResourcesInfo()
        .some((name) => /^(FSReq|CloseReq|FileHandle)/.test(name));
      if (isReading || this.server.version !== version) quiet = -1;
    }
  }

  #snapshot(): Map<string, string> {
    const objects = this.server.all();
    for (const object of objects)
      if (!this.#described.has(object)) this.#described.set(object, [...describe(object)]);
    return new Map(objects.flatMap((object) => this.#described.get(object)!));
  }

  #writeChanges(): void {
    const next = this.#snapshot();
    const { journal } = this.#workloads;
    const changes = [...new Set([...this.#last.keys(), ...next.keys()])]
      .sort()
      .filter((key) => next.get(key) !== this.#last.get(key))
      .map((key) => (next.has(key) ? `${key} = ${next.get(key)}` : `${key} gone`));
    changes.push(...journal.slice(this.#journalLength).map((line) => `Flink: ${line}`));
    if (changes.length > 0)
      this.#lines.push(`at ${(Date.now() - START) / 1000} s`, ...changes.map((line) => `  ${line}`));
    this.#last = next;
    this.#journalLength = journal.length;
  }
}
