import { embeddedNameOf } from '../../src/schema/embedded.ts';
import { kindLabelOf } from '../../src/schema/group-kind.ts';
import { toJson } from '../../src/schema/json.ts';
import { apiVersionsOf, type ResourceDefinition } from '../../src/schema/resource-definition.ts';
import type { Schema, Support } from '../../src/schema/builders.ts';
import { NEWEST_TESTED } from '../../src/engines/flink/model/version.ts';
import { anchorOf, code, prose, table } from './markdown.ts';

/** An object of our own, whose members get a table. */
interface Section {
  path: string;
  schema: Schema;
  /** The nearest marked field around its members. */
  marked?: { path: string; level: Support['level'] };
}

const literal = (value: unknown): string => code(toJson(value));

function boundsOf({ minimum, maximum }: Schema): string {
  if (minimum === undefined) return maximum === undefined ? '' : `, at most ${maximum}`;
  return maximum === undefined ? `, at least ${minimum}` : `, ${minimum} to ${maximum}`;
}

function typeOf(schema: Schema): string {
  const name = embeddedNameOf(schema);
  if (name) return `Kubernetes ${name}`;
  if (schema.enum) return `one of ${schema.enum.map(code).join(', ')}`;
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties)}`;
  if (schema['x-kubernetes-int-or-string']) return 'integer or string';
  return (schema.type ?? 'any') + boundsOf(schema);
}

function supportOf({ support }: Schema, around: Section['marked']): string {
  if (!support) return around ? `${around.level}, as part of ${code(around.path)}` : 'supported';
  const allowed = support.except?.map(literal).join(' or ');
  return `**${support.level}**${allowed ? ` unless ${allowed}` : ''}: ${prose(support.note)}`;
}

function sectionsOf(path: string, schema: Schema, around?: Section['marked']): Section[] {
  if (embeddedNameOf(schema)) return [];
  const marked = schema.support ? { path, level: schema.support.level } : around;
  const { items, additionalProperties, properties } = schema;
  if (items) return sectionsOf(`${path}[]`, items, marked);
  if (additionalProperties) return sectionsOf(`${path}.*`, additionalProperties, marked);
  if (!properties) return [];
  const inner = Object.entries(properties).flatMap(([key, field]) =>
    sectionsOf(`${path}.${key}`, field, marked),
  );
  return [{ path, schema, marked }, ...inner];
}

const depthOf = ({ path }: Section): number => path.split('.').length;
const pageOf = ({ resource }: ResourceDefinition): string => `${kindLabelOf(resource).toLowerCase()}.md`;

function describeSection(
  { path, schema, marked }: Section,
  linkTo: (path: string) => string | undefined,
): string {
  const rows = Object.entries(schema.properties ?? {}).map(([name, field]) => {
    if (!field.description) throw new Error(`${path}.${name} has no description`);
    const absent = schema.required?.includes(name) ? 'required' : '';
    const fallback = field.default === undefined ? absent : literal(field.default);
    const members = sectionsOf(`${path}.${name}`, field)[0];
    const link = members && linkTo(members.path);
    const title = link ? `[${code(name)}](${link})` : code(name);
    return [title, typeOf(field), fallback, prose(field.description), supportOf(field, marked)];
  });
  return table(['Field', 'Type', 'Default', 'Description', 'Support'], rows);
}

/** `described` says where each set of fields already has its table, so that those which share one repeat nothing. */
function describeKind(
  kind: ResourceDefinition,
  described: Map<unknown, { kind: ResourceDefinition; path: string }>,
): string[] {
  const { resource, schema } = kind;
  const sections = sectionsOf('spec', schema.properties?.spec ?? {});
  const links = new Map<string, string>();
  // Fields that stand in several places have their table at the shallowest.
  for (const { path, schema: inner } of sections.toSorted((a, b) => depthOf(a) - depthOf(b))) {
    const home = described.get(inner.properties) ?? { kind, path };
    described.set(inner.properties, home);
    links.set(path, `${home.kind === kind ? '' : pageOf(home.kind)}#${anchorOf(home.path)}`);
  }
  const own = sections.filter(({ path }) => links.get(path) === `#${anchorOf(path)}`);
  const twin = sections[0] && own.length === 0 && described.get(sections[0].schema.properties)?.kind;
  const versions = apiVersionsOf(kind).map((version) => code(`apiVersion: ${version}`));
  return [
    `# ${resource.kind}`,
    `${versions.join(' or ')}. ${prose(schema.description ?? '')}`,
    ...(twin ? [`It has the fields of [${twin.resource.kind}](${pageOf(twin)}).`] : []),
    ...(own.length > 0
      ? ['[Compatibility](../compatibility.md) explains the types and the support marks.']
      : []),
    ...own.flatMap((section) => [
      `## ${code(section.path)}`,
      describeSection(section, (path) => links.get(path)),
    ]),
  ];
}

/** A kind with no fields of its own is refused whole, and needs no page. */
const hasFields = ({ schema }: ResourceDefinition): boolean =>
  schema.properties?.spec?.properties !== undefined;

/** By file name. */
export function fieldPages(kinds: ResourceDefinition[]): [string, string[]][] {
  const described = new Map<unknown, { kind: ResourceDefinition; path: string }>();
  return kinds.filter(hasFields).map((kind) => [pageOf(kind), describeKind(kind, described)]);
}

export function compatibilityPage(kinds: ResourceDefinition[]): string[] {
  const newestFlink = `${NEWEST_TESTED.major}.${NEWEST_TESTED.minor}`;
  return [
    '# Compatibility',
    'Spillway serves these kinds. The page of each lists every field of its spec, and what Spillway does with it. ' +
      '`kubectl explain` describes the status too. [Migration](migration.md) says which operators the kinds come from.',
    table(
      ['Kind', '`apiVersion`', 'Description'],
      kinds.map((kind) => [
        hasFields(kind) ? `[${kind.resource.kind}](fields/${pageOf(kind)})` : kind.resource.kind,
        apiVersionsOf(kind).map(code).join(', '),
        prose(kind.schema.description ?? ''),
      ]),
    ),
    '## Flink versions',
    table(
      ['Flink', 'What it gets'],
      [
        ['Before 1.15', 'It runs, with no [guard](state.md#the-guard) and with a warning.'],
        [
          `1.15 to ${newestFlink}`,
          `State is guaranteed; for a FlinkJob, from 1.17. Tests run 1.20, 2.1 and ${newestFlink}.`,
        ],
        [
          `After ${newestFlink}`,
          `It is treated as ${newestFlink}, with a warning: a new release may move the files that the guard reads.`,
        ],
      ],
    ),
    '## Support marks',
    'No field is dropped silently. Each has one of three marks.',
    table(
      ['Mark', 'The operator', '`spillway validate`'],
      [
        ['supported', 'Acts on the field.', 'Passes.'],
        ['ignored', 'Runs the object, and names the field in the `FieldsIgnored` condition.', 'Warns.'],
        ['refused', 'Does not act on the spec, and names the field in the `Stalled` condition.', 'Exits 1.'],
      ],
    ),
    'An ignored or refused field that is left at its default is not reported.',
    '## Types and defaults',
    'A type called "Kubernetes X" is Kubernetes\' own, with all of its fields. The Default column has the value ' +
      'that the API server fills in. Where it is empty, the field is optional, and its description says what ' +
      'happens without it.',
  ];
}
