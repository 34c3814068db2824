// The part of kubectl's JSONPath templates that picks single values: fields, indexes and equality filters.
import { toJson } from '../../schema/json.ts';
import { isRecord } from '../../schema/object.ts';

type Step = { key: string } | { index: number } | { where: string[]; equals: string };
type Part = string | { source: string; steps: Step[] };

const STEP =
  /^(?:\.((?:\\.|[^.[\]\\\s*{}])+)|\[(-?\d+)\]|\[(['"])(.*?)\3\]|\[\?\(@((?:\.[\w-]+)+) *== *(['"])(.*?)\6\)\])/;
const SUPPORTED =
  'write fields, indexes and equality filters, such as {.jobs[0].id} or {.conditions[?(@.type=="Ready")].reason}';

function parseSteps(expression: string): Step[] | undefined {
  const steps: Step[] = [];
  for (let rest = expression.trim().replace(/^\$/, ''); rest !== '';) {
    const match = STEP.exec(rest);
    if (!match) return undefined;
    const [whole, field, index, , quoted, where, , equals = ''] = match;
    if (where) steps.push({ where: where.slice(1).split('.'), equals });
    else if (index) steps.push({ index: Number(index) });
    else steps.push({ key: quoted ?? field?.replace(/\\(.)/g, '$1') ?? '' });
    rest = rest.slice(whole.length);
  }
  return steps.length > 0 ? steps : undefined;
}

export function parseTemplate(template: string): { parts: Part[] } | { problem: string } {
  const parts: Part[] = [];
  for (const [index, piece] of template.split(/\{([^{}]*)\}/).entries()) {
    const steps = index % 2 === 1 ? parseSteps(piece) : undefined;
    if (steps) parts.push({ source: piece, steps });
    else if (index % 2 === 1) return { problem: `is not a JSONPath that Spillway reads; ${SUPPORTED}` };
    else if (/[{}]/.test(piece)) return { problem: 'has a brace with no partner; close it' };
    else parts.push(piece);
  }
  return { parts };
}

const member = (value: unknown, key: string): unknown =>
  isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;

function follow(value: unknown, step: Step): unknown {
  if ('key' in step) return member(value, step.key);
  if (!Array.isArray(value)) return undefined;
  if ('index' in step) return value.at(step.index);
  return value.find((item) => step.where.reduce(member, item) === step.equals);
}

export function evaluateTemplate(template: string, root: unknown): { text: string } | { problem: string } {
  const parsed = parseTemplate(template);
  if ('problem' in parsed) return parsed;
  let text = '';
  for (const part of parsed.parts) {
    const value = typeof part === 'string' ? part : part.steps.reduce(follow, root);
    if (value === undefined || value === null)
      return { problem: `finds nothing at ${typeof part === 'string' ? part : part.source}` };
    text += typeof value === 'string' ? value : toJson(value);
  }
  return { text };
}
