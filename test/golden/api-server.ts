// An API server in memory, with just enough of the real one's rules for the operator to run against it.
// The real one gives every object a random UID and the real time, which would reach digests and status.
import { PassThrough } from 'node:stream';
import { applyPatch } from 'rfc6902';
import { hash } from './expected-file.ts';

export type Answer = { code: number; body: unknown };

const ok = (body: unknown): Answer => ({ code: 200, body });
const failure = (code: number, message: string): Answer => ({
  code,
  body: { kind: 'Status', code, message },
});
const isRecord = (value: unknown): value is Record<string, any> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
export const now = () => new Date().toISOString().replace(/\.\d+/, '');
const pluralOf = (kind: string) => `${kind.toLowerCase().replace(/cy$/, 'cie').replace(/ss$/, 'sse')}s`;

export function mergePatch(target: any, patch: any): any {
  if (!isRecord(patch)) return patch;
  const merged = isRecord(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch))
    if (value === null) delete merged[key];
    else merged[key] = mergePatch(merged[key], value);
  return merged;
}

export function hasLabels({ metadata: { labels = {} } }: any, selector: string | null): boolean {
  return (selector?.match(/[^,(]+(\(.*?\))?/g) ?? []).every((term) => {
    const [, not, key = '', operator, value = ''] = /^(!?)([^=! ]+) ?(!=|==?|in|notin)? ?(.*)$/.exec(
      term.trim(),
    )!;
    const holds = operator ? value.replace(/[() ]/g, '').split(',').includes(labels[key]) : key in labels;
    return holds !== Boolean(not || operator === '!=' || operator === 'notin');
  });
}

interface Query {
  plural: string;
  namespace?: string;
  parameters: URLSearchParams;
}

function matches(object: any, { plural, namespace, parameters }: Query): boolean {
  const [field, value] = parameters.get('fieldSelector')?.split('=') ?? [];
  return (
    pluralOf(object.kind) === plural &&
    (!namespace || object.metadata.namespace === namespace) &&
    hasLabels(object, parameters.get('labelSelector')) &&
    (!field || field.split('.').reduce((each, key) => each?.[key], object) === value)
  );
}

function parse(path: string) {
  const { pathname, searchParams: parameters } = new URL(path, 'http://server');
  const [, namespace, plural = '', name, subresource] =
    /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?(?:\/(.*))?$/.exec(
      pathname,
    ) ?? [];
  return { namespace, plural, name, subresource, parameters };
}

export class ApiServer {
  readonly #objects = new Map<string, any>();
  readonly #creations = new Map<string, number>();
  readonly #history: { before: any; after: any; version: number }[] = [];
  readonly #watchers = new Set<(change: { before: any; after: any; version: number }) => void>();
  readonly #fillDefaults: (object: any) => any;

  constructor(fillDefaults: (object: any) => any) {
    this.#fillDefaults = fillDefaults;
  }

  get version() {
    return this.#history.length + 1;
  }

  all(kind?: string): any[] {
    const sorted = [...this.#objects].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, object]) => object);
    return sorted.filter((object) => !kind || object.kind === kind);
  }

  get(kind: string, name: string): any {
    return this.#objects.get(`${pluralOf(kind)}/${name}`);
  }

  /** Names are unique across namespaces here. A UID depends on the name, and on how often it has been used. */
  create(object: any): any {
    const key = `${pluralOf(object.kind)}/${object.metadata.name}`;
    const count = (this.#creations.get(key) ?? 0) + 1;
    this.#creations.set(key, count);
    const metadata = {
      ...object.metadata,
      uid: `00000000-0000-4000-8000-${hash([key, count])}`,
      generation: 1,
      creationTimestamp: now(),
    };
    return this.#store(key, this.#fillDefaults({ ...object, metadata }));
  }

  update(live: any, wanted: any): any {
    const next = this.#fillDefaults(wanted);
    const { uid, creationTimestamp, deletionTimestamp, resourceVersion } = live.metadata;
    const generation = live.metadata.generation + Number(hash([live.spec]) !== hash([next.spec]));
    const updated = {
      ...next,
      metadata: { ...next.metadata, uid, creationTimestamp, deletionTimestamp, resourceVersion, generation },
    };
    if (hash(updated) === hash(live)) return live;
    const isReleased = deletionTimestamp && !updated.metadata.finalizers?.length;
    return (
      this.#store(`${pluralOf(live.kind)}/${live.metadata.name}`, isReleased ? undefined : updated) ?? updated
    );
  }

  patch(live: any, patch: object): any {
    const patched = mergePatch(live, patch);
    return JSON.stringify(patched) === JSON.stringify(live) ? live : this.update(live, patched);
  }

  delete({ kind, metadata }: any): void {
    const live = this.get(kind, metadata.name);
    if (live.metadata.deletionTimestamp) return;
    const held = { ...live, metadata: { ...live.metadata, deletionTimestamp: now() } };
    this.#store(`${pluralOf(kind)}/${metadata.name}`, live.metadata.finalizers?.length ? held : undefined);
  }

  watch(path: string): PassThrough {
    const query = parse(path);
    const stream = new PassThrough();
    const send = ({ before, after, version }: any) => {
      const [was, is] = [before, after].map((object) => object && matches(object, query));
      const object = mergePatch(is ? after : before, { metadata: { resourceVersion: String(version) } });
      if (was || is)
        stream.write(`${JSON.stringify({ type: is ? (was ? 'MODIFIED' : 'ADDED') : 'DELETED', object })}\n`);
    };
    this.#history.slice(Number(query.parameters.get('resourceVersion')) - 1).forEach(send);
    this.#watchers.add(send);
    stream.on('close', () => this.#watchers.delete(send));
    return stream;
  }

  answer(method: string, path: string, text?: string, contentType = ''): Answer {
    const query = parse(path);
    const { plural, subresource, parameters } = query;
    const body = text && JSON.parse(text);
    if (!plural) return failure(404, 'no discovery');
    if (plural.endsWith('reviews')) return { code: 201, body: { status: { allowed: true } } };
    const name = query.name ?? body?.metadata.name;
    const live = this.#objects.get(`${plural}/${name}`);
    if (!name)
      return ok({
        items: this.all().filter((each) => matches(each, query)),
        metadata: { resourceVersion: String(this.version) },
      });
    if (method === 'POST' && live) return failure(409, `${plural} "${name}" already exists`);
    if (method === 'POST') return ok(parameters.has('dryRun') ? body : this.create(body));
    if (!live && contentType.includes('apply')) return ok(this.create(body));
    if (!live) return failure(404, `${plural} "${name}" not found`);
    if (method === 'GET') return ok(live);
    if (method === 'DELETE') {
      if (body.preconditions.uid !== live.metadata.uid) return failure(409, 'Precondition failed');
      this.delete(live);
      return ok({});
    }
    return this.#change(live, body, contentType, subresource);
  }

  #change(live: any, body: any, contentType: string, subresource?: string): Answer {
    const { uid = live.metadata.uid, resourceVersion = live.metadata.resourceVersion } = body.metadata ?? {};
    if (uid !== live.metadata.uid || resourceVersion !== live.metadata.resourceVersion)
      return failure(409, 'Precondition failed');

    let next = body;
    if (Array.isArray(body)) {
      next = structuredClone(live);
      if (applyPatch(next, body).some(Boolean)) return failure(422, 'the patch does not apply');
    } else if (contentType.includes('merge')) next = mergePatch(live, body);
    return ok(
      this.update(
        live,
        subresource === 'status' ? { ...live, status: next.status } : { ...next, status: live.status },
      ),
    );
  }

  #store(key: string, object: any): any {
    const version = this.version + 1;
    const after =
      object &&
      JSON.parse(
        JSON.stringify({ ...object, metadata: { ...object.metadata, resourceVersion: String(version) } }),
      );
    const change = { before: this.#objects.get(key), after, version };
    if (after) this.#objects.set(key, after);
    else this.#objects.delete(key);
    this.#history.push(change);
    for (const send of this.#watchers) send(change);
    return after;
  }
}
