// Lays a role's `podTemplate` over the pod that a FlinkCluster's other fields describe.
import type { IContainer } from 'kubernetes-models/v1';
import type { PodModel } from '../../engines/flink/model/cluster.ts';
import type { PodFields } from '../../engines/flink/model/fields.ts';
import { NATIVE_CONTAINER } from '../../engines/flink/render/manager-pods.ts';
import type { PodTemplate } from '../../schema/embedded.ts';
import type { FieldPath, Finding } from '../../schema/finding.ts';
import { isRecord } from '../../schema/object.ts';
import { invalid, unused } from '../../schema/spec-findings.ts';
import { checkStructure } from '../../schema/structure.ts';
import { podTemplateField } from './spec.ts';

/** The lists in which an item takes the place of one with the same key. Any other list of objects only grows. */
const LIST_KEYS: Record<string, string> = {
  containers: 'name',
  initContainers: 'name',
  volumes: 'name',
  env: 'name',
  imagePullSecrets: 'name',
  volumeMounts: 'mountPath',
  ports: 'containerPort',
};

/** The fields of Flink's container that a template cannot set, each with what to do instead. */
const RENDERED_FIELDS = {
  image: 'set spec.image.name',
  imagePullPolicy: 'set spec.image.pullPolicy',
  args: "a job's arguments go in spec.job.args",
  terminationMessagePolicy: 'remove it',
};

function mergeList(base: unknown[], over: unknown[], name: string): unknown[] {
  const key = LIST_KEYS[name];
  if (!key) return over.every(isRecord) ? [...base, ...over] : over;
  const twinIn = (items: unknown[], item: unknown): unknown =>
    items.findLast((each) => Object(each)[key] === Object(item)[key]);
  // A volume or a variable has one source, so only containers are merged further.
  const updated = base.map((item) =>
    /containers$/i.test(name) ? merge(item, twinIn(over, item)) : (twinIn(over, item) ?? item),
  );
  return [...updated, ...over.filter((item) => !twinIn(base, item))];
}

function merge(base: unknown, over: unknown, name = ''): unknown {
  if (Array.isArray(base) && Array.isArray(over)) return mergeList(base, over, name);
  if (!isRecord(base) || !isRecord(over) || name.endsWith('Probe')) return over ?? base;
  const merged = Object.entries(over).map(([key, value]) => [
    key,
    Object.hasOwn(base, key) ? merge(base[key], value, key) : value,
  ]);
  return { ...base, ...Object.fromEntries(merged) };
}

/** The CRD leaves a template's schema out, so the API server has not checked it. */
export function findMisfits(role: string, template: PodTemplate | undefined): Finding[] {
  return template ? checkStructure(podTemplateField, template, ['spec', role, 'podTemplate']) : [];
}

/** Flink's container goes by the name that it has in Flink's own templates, or by the one that it has in the pod. */
const isFlink = ({ name }: { name?: string }, { template }: PodModel): boolean =>
  name === NATIVE_CONTAINER || name === template.spec.containers[0].name;

/** Points at the template for each part that no other field gives. */
function withTemplateFields(pod: PodModel, { metadata = {}, spec = {} }: PodTemplate): PodFields {
  const { fields, template } = pod;
  const [flink, ...sidecars] = template.spec.containers;
  const containers = spec.containers ?? [];
  const inTemplate = (...path: FieldPath): FieldPath => [...fields.root, 'podTemplate', ...path];
  const index = containers.findIndex((each) => isFlink(each, pod));
  const own = containers[index] ?? {};
  const inFlink = (...path: FieldPath): FieldPath => inTemplate('spec', 'containers', index, ...path);
  const candidates: [keyof PodFields, unknown, FieldPath][] = [
    ['labels', !template.metadata.labels && metadata.labels, inTemplate('metadata', 'labels')],
    ['serviceAccount', spec.serviceAccountName, inTemplate('spec', 'serviceAccountName')],
    [
      'pullSecrets',
      !template.spec.imagePullSecrets && spec.imagePullSecrets,
      inTemplate('spec', 'imagePullSecrets'),
    ],
    ['volumes', !template.spec.volumes && spec.volumes, inTemplate('spec', 'volumes')],
    [
      'initContainers',
      !template.spec.initContainers && spec.initContainers,
      inTemplate('spec', 'initContainers'),
    ],
    ['container', !flink.volumeMounts && own.volumeMounts, inFlink()],
    ['env', !flink.env && own.env, inFlink('env')],
    ['envFrom', !flink.envFrom && own.envFrom, inFlink('envFrom')],
    ['extraPorts', !flink.ports && own.ports, inFlink('ports')],
    ['resources', own.resources, inFlink('resources')],
  ];
  const added = containers.flatMap((each, i) =>
    isFlink(each, pod) || sidecars.some(({ name }) => name === each.name)
      ? []
      : [inTemplate('spec', 'containers', i)],
  );
  return {
    ...fields,
    ...Object.fromEntries(candidates.flatMap(([part, isThere, path]) => (isThere ? [[part, path]] : []))),
    sidecars: [...fields.sidecars, ...added],
  };
}

export function withTemplate(pod: PodModel, written: PodTemplate | undefined): PodModel {
  if (!written || findMisfits('', written).length > 0) return pod;
  const { metadata: { labels, annotations } = {}, spec: { restartPolicy, containers = [], ...spec } = {} } =
    written;
  const { name } = pod.template.spec.containers[0];
  const asFlink = ({ image, imagePullPolicy, args, ...own }: Partial<IContainer>): IContainer => ({
    ...own,
    name,
  });
  const over = {
    metadata: { labels, annotations },
    spec: { ...spec, containers: containers.map((each) => (isFlink(each, pod) ? asFlink(each) : each)) },
  };
  return {
    template: merge(pod.template, over) as PodModel['template'],
    fields: withTemplateFields(pod, written),
  };
}

export function* checkTemplate(
  pod: PodModel,
  { metadata = {}, spec = {} }: PodTemplate = {},
): Generator<Finding> {
  const root = [...pod.fields.root, 'podTemplate'];
  for (const key of Object.keys(metadata).filter((each) => each !== 'labels' && each !== 'annotations'))
    yield unused([...root, 'metadata', key], 'only labels and annotations reach the pods; remove it');
  if (spec.restartPolicy) yield unused([...root, 'spec', 'restartPolicy'], 'Spillway sets it; remove it');
  const flink = spec.containers?.find((each) => isFlink(each, pod));
  for (const [i, container] of (spec.containers ?? []).entries()) {
    const at = [...root, 'spec', 'containers', i];
    if (!container.name) yield invalid(at, `it has no name; Flink's container is ${NATIVE_CONTAINER}`);
    if (!isFlink(container, pod)) continue;
    if (container !== flink) yield invalid(at, "the template has Flink's container twice; keep one of them");
    for (const [field, remedy] of Object.entries(RENDERED_FIELDS))
      if (field in container)
        yield unused([...at, field], `Spillway sets this in Flink's container; ${remedy}`);
    for (const [j, { name }] of (container.env ?? []).entries())
      if (name === 'FLINK_PROPERTIES' || name === 'TASK_MANAGER_NUMBER_OF_TASK_SLOTS')
        yield invalid([...at, 'env', j], 'every pod has the same configuration; move it to spec.envVars');
  }
}
