// Suggests what an unknown field was meant to be: a typo, or a field at the wrong indentation.
import { type FieldPath, formatPath } from './finding.ts';
import type { Schema } from './builders.ts';
import { closest } from './spelling.ts';

/** A schema at its place in a manifest, with the objects around it. */
export interface Level {
  schema: Schema;
  path: FieldPath;
  parent?: Level;
}

/** Beyond this many steps up and down, a field of the same name is more likely a different thing. */
const MAX_STEPS = 3;
const MAX_LISTED_FIELDS = 12;

const namesOf = (schema: Schema): string[] => Object.keys(schema.properties ?? {});

function neighboursOf(level: Level): Level[] {
  const inner = Object.entries(level.schema.properties ?? {})
    .filter(([name, schema]) => name !== 'status' && (schema.items ?? schema).properties)
    .map(([name, schema]) =>
      schema.items
        ? { schema: schema.items, path: [...level.path, name, 0] }
        : { schema, path: [...level.path, name] },
    );
  return level.parent ? [level.parent, ...inner] : inner;
}

/** The nearest other places that have this field: the usual result of wrong indentation. */
function findElsewhere(key: string, start: Level): string[] {
  let ring = [start];
  const seen = new Set([formatPath(start.path)]);
  for (let step = 0; step < MAX_STEPS; step++) {
    ring = ring.flatMap(neighboursOf).filter(({ path }) => !seen.has(formatPath(path)));
    const found = ring.flatMap(({ schema, path }) => {
      seen.add(formatPath(path));
      const name = closest(key, namesOf(schema), 0);
      return name === undefined ? [] : [formatPath([...path, name])];
    });
    // A field directly above is the likeliest, so it is offered alone.
    const above = found.filter((path) => start.parent && path === formatPath([...start.parent.path, key]));
    if (found.length > 0) return above.length > 0 ? above : found.slice(0, 3);
  }
  return [];
}

function remedyFor(key: string, level: Level): string {
  const names = namesOf(level.schema);
  const typo = closest(key, names, 1);
  if (typo !== undefined) return `did you mean ${typo}?`;

  const elsewhere = findElsewhere(key, level);
  if (elsewhere.length > 0) return `did you mean ${elsewhere.join(' or ')}? Check the indentation`;

  const lower = key.toLowerCase();
  const similar =
    closest(key, names) ?? names.find((name) => lower.length >= 3 && name.toLowerCase().startsWith(lower));
  if (similar !== undefined) return `did you mean ${similar}?`;

  if (names.length === 0 || names.length > MAX_LISTED_FIELDS) return 'remove it';
  return `remove it, or use one of ${names.join(', ')}`;
}

export function explainUnknownField(key: string, level: Level): string {
  return `unknown field ${/^[\w./-]+$/.test(key) ? key : JSON.stringify(key)}; ${remedyFor(key, level)}`;
}
