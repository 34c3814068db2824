// A CRD says nothing about metadata, but the API server checks it for every kind.
import { invalidAt, type FieldPath, type Finding } from '../schema/finding.ts';
import type { LabelSelector } from '../schema/labels.ts';
import { isRecord } from '../schema/object.ts';
import { flag, integer, list, object, required, text, textList, textMap } from '../schema/builders.ts';

const int64 = integer('', { format: 'int64' });
const time = text('', { format: 'date-time' });

/** Includes what the server fills in, so that the output of `kubectl get -o yaml` fits. */
export const METADATA = object('', {
  name: text(''),
  generateName: text(''),
  namespace: text(''),
  labels: textMap(''),
  annotations: textMap(''),
  finalizers: textList(''),
  ownerReferences: list(
    '',
    object('', {
      apiVersion: required(text('', { minLength: 1 })),
      kind: required(text('', { minLength: 1 })),
      name: required(text('', { minLength: 1 })),
      uid: required(text('', { minLength: 1 })),
      controller: flag(''),
      blockOwnerDeletion: flag(''),
    }),
  ),
  uid: text(''),
  resourceVersion: text(''),
  selfLink: text(''),
  generation: int64,
  creationTimestamp: time,
  deletionTimestamp: time,
  deletionGracePeriodSeconds: int64,
  managedFields: list('', { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }),
});

const DNS_LABEL = /^[a-z\d]([-a-z\d]*[a-z\d])?$/;
const LABEL_WORD = /^[a-z\d]([-\w.]{0,61}[a-z\d])?$/i;
const MAX_ANNOTATION_BYTES = 256 * 1024;

const ENDS = 'with a letter or digit at each end';
const WORD_RULE = `at most 63 letters, digits, "-", "_" and ".", ${ENDS}`;
export const NAME_RULE = `must be at most 253 lower-case letters, digits, "-" and ".", ${ENDS}`;
const KEY_RULE = `the key must be ${WORD_RULE}, after an optional prefix such as example.com/`;
export const NAMESPACE_RULE = `must be at most 63 lower-case letters, digits and "-", ${ENDS}`;

export function isNamespaceName(name: string): boolean {
  return name.length <= 63 && DNS_LABEL.test(name);
}

export function isSubdomain(name: string): boolean {
  return name.length <= 253 && name.split('.').every((part) => DNS_LABEL.test(part));
}

export function isQualifiedName(key: string): boolean {
  const slash = key.indexOf('/');
  return (slash < 0 || isSubdomain(key.slice(0, slash))) && LABEL_WORD.test(key.slice(slash + 1));
}

const isLabelValue = (value: string): boolean => value === '' || LABEL_WORD.test(value);

const REQUIREMENT = /^(?:! *([^ ]+)|([^ !=]+)(?: *(?:==?|!=)(.*)| +(?:in|notin) *\((.*)\))?)$/;

/** As `kubectl get -l` takes it, but for `<` and `>`. */
export function isLabelSelector(selector: string): boolean {
  const requirements = selector.replace(/[\t\r\n]/g, ' ').split(/,(?![^(]{0,4096}\))/);
  return requirements.every((requirement) => {
    const [, absent, key = absent ?? '', value = '', values] = REQUIREMENT.exec(requirement.trim()) ?? [];
    return isQualifiedName(key) && (values?.split(',') ?? [value]).every((each) => isLabelValue(each.trim()));
  });
}

/** The object's name; for `generateName`, one as long as the API server would make up. */
export function nameIn(metadata: unknown): string | undefined {
  const { name, generateName } = isRecord(metadata) ? metadata : {};
  if (name) return typeof name === 'string' ? name : undefined;
  return generateName && typeof generateName === 'string' ? `${generateName.slice(0, 58)}xxxxx` : undefined;
}

function textEntries(map: unknown): [string, string][] {
  const entries = isRecord(map) ? Object.entries(map) : [];
  return entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string');
}

export function checkLabels(labels: unknown, path: FieldPath): Finding[] {
  return textEntries(labels).flatMap(([key, value]) => {
    if (!isQualifiedName(key)) return [invalidAt([...path, key], KEY_RULE)];
    return isLabelValue(value) ? [] : [invalidAt([...path, key], `the value must be ${WORD_RULE}`)];
  });
}

export function checkAnnotations(annotations: unknown, path: FieldPath): Finding[] {
  const entries = textEntries(annotations);
  const findings = entries
    .filter(([key]) => !isQualifiedName(key.toLowerCase()))
    .map(([key]) => invalidAt([...path, key], KEY_RULE));
  const bytes = entries.reduce((sum, [key, value]) => sum + Buffer.byteLength(key + value), 0);
  if (bytes > MAX_ANNOTATION_BYTES) findings.push(invalidAt(path, 'must total at most 256 KiB'));
  return findings;
}

/** The rules that `METADATA` cannot state. A value of the wrong type is left for that schema to report. */
export function checkMetadata(metadata: unknown): Finding[] {
  const findings: Finding[] = [];
  const add = (path: FieldPath, message: string, severity: Finding['severity'] = 'invalid'): void => {
    findings.push({ severity, path: ['metadata', ...path], message });
  };
  const fields = metadata ?? {};
  if (!isRecord(fields)) return [];

  const name = nameIn(fields);
  const isUnnamed = (fields.name ?? '') === '';
  if (name !== undefined && !isSubdomain(name)) add([isUnnamed ? 'generateName' : 'name'], NAME_RULE);
  if (isUnnamed && name === undefined) add(['name'], 'required field name is missing; add it');
  else if (isUnnamed) add(['generateName'], 'works with kubectl create, but apply needs a name', 'warning');

  const { namespace } = fields;
  if (namespace && typeof namespace === 'string' && !isNamespaceName(namespace)) {
    add(['namespace'], NAMESPACE_RULE);
  }
  return [
    ...findings,
    ...checkLabels(fields.labels, ['metadata', 'labels']),
    ...checkAnnotations(fields.annotations, ['metadata', 'annotations']),
  ];
}

export function checkLabelSelector(
  { matchLabels, matchExpressions = [] }: LabelSelector,
  path: FieldPath,
): Finding[] {
  return [
    ...checkLabels(matchLabels, [...path, 'matchLabels']),
    ...matchExpressions.flatMap(({ key, operator, values = [] }, index) => {
      const at = [...path, 'matchExpressions', index];
      if (!isQualifiedName(key)) return [invalidAt([...at, 'key'], KEY_RULE)];
      if (operator.endsWith('In') !== values.length > 0)
        return [invalidAt([...at, 'values'], 'In and NotIn need values, and the other operators take none')];
      return values.flatMap((value, i) =>
        isLabelValue(value) ? [] : invalidAt([...at, 'values', i], `must be ${WORD_RULE}`),
      );
    }),
  ];
}
