// Awkward text goes into every field and key. It must be refused by name, or else the children must be just
// those of a plain word, with the text where the word was, once their files and arguments have been read.
// For a kind with no children, this shows only that refusals name the field; `requests.ts` has the rest.
import { isDeepStrictEqual } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import type { ApiServer } from '../../../sandbox/api-server.ts';
import type { Schema } from '../../../src/schema/builders.ts';
import { formatPath, isBlocking, type FieldPath } from '../../../src/schema/finding.ts';
import { formatProperties, scanProperties } from '../../../src/schema/java-properties.ts';
import type { ResourceDefinition } from '../../../src/schema/resource-definition.ts';
import { isRecord } from '../../../src/schema/object.ts';
import { findAccess } from '../../../src/kube/access.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { hasCode, messageOf } from '../../../src/kube/errors.ts';
import * as builtIn from '../../../src/kube/resources.ts';
import { admit } from '../../../src/manifests/admit.ts';
import { KINDS } from '../../../src/operator/kinds.ts';
import { asMap, askJava, type JavaParser } from '../../support/java-oracle.ts';
import {
  NEW_KEY,
  findTextFields,
  withText,
  withWholeTemplates,
  type TextField,
} from '../../support/text-fields.ts';
import { sampleManifests } from '../../support/sample-manifests.ts';

const WORD = 'qzzq';
const PIECES = [
  '\nrest.port: 1\nlisteners=x\n',
  '\r',
  `"'`,
  '\\ \\u \\n\\',
  '$(HOME) $$ $(touch x)',
  '`touch x` ${HOME}',
  ' #!',
  ': =',
  'é日本語Ωשלום😀',
  '\t\x1b\x7f\x85\u2028\uFEFF',
];
const inWord = (piece: string) => `qz${piece}zq`;
export const AWKWARD = inWord(PIECES.join(''));

/** These are variables, in which Kubernetes' rules hold. */
const VARIABLES = /\.kafka(Heap|JvmPerf)Opts$/;
/** These are properties files, so the text goes into a key and a value. */
const PROPERTIES = /^KafkaCluster.*\.(readOnlyConfig|clusterWideConfig|config)$/;
/** A program's own arguments, and the values of spark-submit's options, which takes the next word whatever it is. */
const MAY_START_WITH_DASH = /\.(args\.\*|driverArgs\.\*|mainClass|proxyUser)$/;

const linesOf = (text: string) => text.split(/[\r\n]/).filter(Boolean);
const READERS: Partial<Record<JavaParser, (text: string) => Record<string, string>>> = {
  properties: (text) => Object.fromEntries(scanProperties(text).map(({ key, value }) => [key, value])),
  'config.yaml': (text) => parse(text, { schema: 'failsafe' }),
  'flink-conf.yaml': (text) => Object.fromEntries(linesOf(text).map((line) => line.split(/: (.*)/s, 2))),
};

function parserFor(file: unknown): JavaParser | undefined {
  if (file === 'broker-config' || file === 'spark.properties') return 'properties';
  return file === 'config.yaml' || file === 'flink-conf.yaml' ? file : undefined;
}

/** As the kubelet would, if every variable that the text names were set. */
const expand = (text: string) => text.replace(/\$\$|\$\(([^)]*)\)/g, (_, name) => (name ? `<${name}>` : '$'));

/** What the programs in the pods get to see, less digests. */
function asRead(value: any, expands: boolean, path: FieldPath = []): any {
  if (Array.isArray(value)) return value.map((item, i) => asRead(item, expands, [...path, i]));
  if (isRecord(value)) {
    // Spark itself folds an application's name into this label.
    const entries = Object.entries(value).filter(
      ([key, member]) => member !== undefined && key !== 'spark-app-name',
    );
    return Object.fromEntries(
      entries.map(([key, member]) => [asRead(key, false), asRead(member, expands, [...path, key])]),
    );
  }
  if (typeof value !== 'string') return value;
  const parser = parserFor(path.at(-1));
  if (parser) return asRead(READERS[parser]!(value), false);
  // A log filter names secret keys with a dot for each sign, so it is left out only while it holds no other.
  if (String(path.at(-1)).startsWith('log4j-') && value.includes('rootLogger.filter.secrets'))
    return value.replace(/(?<=configuration property: \()[\w.|]*(?=\), )/, '');
  const isExpanded = expands && /(^|,)((args|command),\d+|env,\d+,value)$/.test(path.join());
  const given = isExpanded ? expand(value) : value;
  const text = isExpanded && given.startsWith('local://') ? decodeURIComponent(given) : given;
  return /^\{\s*"/.test(text) ? asRead(JSON.parse(text), expands) : text.replace(/[\da-f]{10,}/g, '<digest>');
}

function replaced(value: any, text: string): any {
  if (typeof value === 'string')
    return value.replaceAll(WORD, () => text).replaceAll(WORD.toUpperCase(), () => text.toUpperCase());
  if (Array.isArray(value)) return value.map((item) => replaced(item, text));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map((entry) => replaced(entry, text)));
}

function firstDifference(a: any, b: any, path: FieldPath = []): string {
  const keys = a && b && typeof a === 'object' && typeof b === 'object' ? Object.keys({ ...a, ...b }) : [];
  const key = keys.find((each) => !isDeepStrictEqual(a[each], b[each]));
  return key === undefined
    ? `${formatPath(path)} is ${JSON.stringify(a)} and not ${JSON.stringify(b)}`
    : firstDifference(a[key], b[key], [...path, key]);
}

class Trials {
  readonly faults = new Set<string>();
  /** By field, whether any sample has let the text be judged for itself. */
  readonly reached = new Map<string, boolean>();
  /** Those that hold awkward text, as JSON, and where it came from. */
  readonly children = new Map<string, TextField>();
  readonly #kind: ResourceDefinition;
  readonly schema: Schema;

  constructor(kind: ResourceDefinition) {
    this.#kind = kind;
    this.schema = withWholeTemplates(kind.schema);
  }

  tryOut(sample: object, place: TextField) {
    const { written, isEmbedded, field } = place;
    this.reached.set(field, this.reached.get(field) ?? false);
    const atEnd = this.#comparer(sample, place, (word) => written + word);
    if (!atEnd(AWKWARD) && !isEmbedded) for (const piece of PIECES) atEnd(inWord(piece));
    atEnd(inWord('\0'));
    if (isEmbedded) return;
    this.#comparer(sample, place, (word) => word + written)(`-${WORD}`);
    // A key that is replaced whole is the same whichever it was.
    if (place.isKey && written !== NEW_KEY) return;
    const alone = this.#comparer(sample, place, (word) => word);
    for (const name of ['__proto__', 'constructor']) alone(name);
  }

  #fault({ path, isKey }: TextField, text: string, fault: string) {
    this.faults.add(`${formatPath(path)}${isKey ? ' (key)' : ''} with ${JSON.stringify(text)}: ${fault}`);
  }

  #outcome(sample: object, place: TextField, text: string): any[] | 'refused' | 'refused for another field' {
    const isFile = PROPERTIES.test(this.#kind.resource.kind + place.field);
    const manifest = withText(this.schema, sample, place, isFile ? formatProperties({ [text]: text }) : text);
    const { findings, object } = admit(this.#kind, manifest);
    if (object) return this.#kind.render(object);
    const path = place.isKey ? place.path.slice(0, -1) : place.path;
    const isHere = ({ path: at }: { path: FieldPath }) =>
      (at.length > 1 || path.length <= 1) && path.every((step, i) => i >= at.length || step === at[i]);
    return findings.filter(isBlocking).some(isHere) ? 'refused' : 'refused for another field';
  }

  /** The function that it returns says whether a word was accepted. */
  #comparer(sample: object, place: TextField, around: (word: string) => string) {
    const plain = this.#outcome(sample, place, around(WORD));
    if (plain === 'refused for another field') return () => true;
    this.reached.set(place.field, true);
    const expands = !place.isEmbedded && !VARIABLES.test(place.field);
    const expected = asRead(plain, expands);
    return (word: string) => {
      const children = this.#outcome(sample, place, around(word));
      if (children === 'refused for another field') this.#fault(place, word, children);
      if (typeof children === 'string') return false;
      const [read, wanted] = [asRead(children, expands), replaced(expected, word)];
      if (plain !== 'refused' && !isDeepStrictEqual(read, wanted))
        this.#fault(place, word, firstDifference(read, wanted));
      this.#inspect(place, word, children, plain);
      return true;
    };
  }

  #inspect(place: TextField, word: string, children: any[], plain: any[] | string) {
    for (const [i, child] of children.entries()) {
      const { containers = [], initContainers = [] } = child.spec?.template?.spec ?? child.spec ?? {};
      const all = [...containers, ...initContainers];
      const words: string[] = all.flatMap(({ command = [], args = [] }) => [...command, ...args]);
      if (words.some((each) => each.startsWith(`-${WORD}`)) && !MAY_START_WITH_DASH.test(place.field))
        this.#fault(place, word, 'it becomes an option');
      if (JSON.stringify(all).includes(String.raw`qz\u0000`))
        this.#fault(place, word, 'a container gets a NUL');
      // Kubernetes' own types are passed on as they are, for the API server to judge by the same names.
      if (!place.isEmbedded && (typeof plain === 'string' || /qzzq/.test(JSON.stringify(plain[i]))))
        this.children.set(JSON.stringify(child), place);
    }
  }
}

async function refusalsOf(server: ApiServer, children: Map<string, TextField>) {
  const client = new KubeClient(await findAccess(server.kubeconfig, undefined), { timeoutMs: 30_000 });
  onTestFinished(() => client.close());
  const refusals = new Set<string>();
  for (const [json, { path, isKey }] of children) {
    const child = JSON.parse(json);
    const resource = Object.values(builtIn).find(({ kind }) => kind === child.kind);
    // Routes and PodGroups are other projects' kinds.
    if (!resource || resource === builtIn.POD_GROUPS || resource.apiVersion.startsWith('gateway.')) continue;
    const name = String(path.findLast((step) => typeof step === 'string'));
    await client.create(resource, child, { dryRun: true }).catch((error: unknown) => {
      const message = messageOf(error);
      const isMissingClass = hasCode(error, 403) && message.includes('no PriorityClass');
      if (!isMissingClass && (isKey || !message.toLowerCase().includes(`.${name.toLowerCase()}`)))
        refusals.add(`${formatPath(path)}: ${message.slice(0, 200)}`);
    });
  }
  return [...refusals];
}

export function text(server: ApiServer) {
  const files = new Map<string, JavaParser>();

  test.for(KINDS.map((kind) => [kind.resource.kind, kind] as const))('in a %s', async ([, kind]) => {
    const trials = new Trials(kind);
    const seen = new Set();
    for (const sample of sampleManifests(kind))
      for (const place of findTextFields(trials.schema.properties!.spec!, sample.spec, seen))
        trials.tryOut(sample, place);

    expect.soft([...trials.faults]).toEqual([]);
    const unreached = [...trials.reached].flatMap(([field, isReached]) => (isReached ? [] : field));
    expect.soft(unreached, 'fields that need a sample in test/support/sample-manifests.ts').toEqual([]);
    expect.soft(await refusalsOf(server, trials.children)).toEqual([]);
    for (const json of trials.children.keys())
      for (const [name, content] of Object.entries<string>(JSON.parse(json).data ?? {}))
        if (parserFor(name)) files.set(content, parserFor(name)!);
  });

  test('and the engines read those files as they were read here', async () => {
    const questions = [...files].map(([content, parser]): [JavaParser, string] => [parser, content]);
    expect(new Set(files.values())).toEqual(new Set(Object.keys(READERS)));
    const answers = await askJava(questions);
    for (const [i, [parser, content]] of questions.entries())
      expect(asMap(answers[i])).toEqual(READERS[parser]!(content));
  });
}
