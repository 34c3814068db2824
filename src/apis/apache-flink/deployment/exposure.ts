// How a FlinkDeployment's REST API and web UI are reached: its `ingress`, and Flink's keys for its Services.
import type { Exposure, Properties } from '../../../engines/flink/model/cluster.ts';
import { parseFlinkMap, readFlinkMap } from '../../../engines/flink/model/flink-values.ts';
import { checkAnnotations, checkLabels, isSubdomain } from '../../../manifests/metadata.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { invalid } from '../../../schema/spec-findings.ts';
import type { DeploymentSpec } from './schema.ts';

const TYPE_KEY = 'kubernetes.rest-service.exposed.type';
const SERVICE_TYPES: Record<string, Exposure['type']> = {
  ClusterIP: 'ClusterIP',
  Headless_ClusterIP: 'Headless',
  NodePort: 'NodePort',
  LoadBalancer: 'LoadBalancer',
};

/** Flink reads its choices in any case. */
function serviceTypeOf({ [TYPE_KEY]: written = 'ClusterIP' }: Properties): Exposure['type'] | undefined {
  return Object.entries(SERVICE_TYPES).find(
    ([name]) => name.toLowerCase() === written.trim().toLowerCase(),
  )?.[1];
}

/** The template is a URL with or without its scheme. Its path may be a regular expression, so it is not decoded. */
function parseTemplate(
  template: string,
  { name, namespace = 'default' }: KubeObject['metadata'],
): { host?: string; path?: string } {
  const url = template
    .trim()
    .replace(/^https?:\/\//i, '')
    .replace(/\{\{name\}\}/gi, name)
    .replace(/\{\{namespace\}\}/gi, namespace);
  const [, host, path] = /^([^/:]+)?(?::\d*)?(.+)?$/s.exec(url) ?? [];
  return { host, path };
}

export function toExposure(
  { metadata }: Pick<KubeObject, 'metadata'>,
  { ingress }: DeploymentSpec,
  properties: Properties,
): Exposure {
  const metadataOf = (service: string): Exposure['internalService'] => {
    const [labels, annotations] = ['labels', 'annotations'].map((part) =>
      readFlinkMap(properties, `kubernetes.${service}-service.${part}`),
    );
    return { labels, annotations };
  };
  const { host, path } = parseTemplate(ingress?.template ?? '', metadata);
  return {
    type: serviceTypeOf(properties) ?? 'ClusterIP',
    ...metadataOf('rest'),
    internalService: metadataOf('internal'),
    ingress: ingress && {
      className: ingress.className,
      host,
      route: { path, pathType: 'ImplementationSpecific' },
      labels: { ...ingress.labels, component: 'ingress' },
      annotations: ingress.annotations,
      tls: ingress.tls?.length ? ingress.tls : undefined,
    },
  };
}

export function* checkExposure(
  { metadata }: Pick<KubeObject, 'metadata'>,
  { ingress }: DeploymentSpec,
  properties: Properties,
): Generator<Finding> {
  if (!serviceTypeOf(properties))
    yield invalid(
      ['flinkConfiguration', TYPE_KEY],
      `it must be one of ${Object.keys(SERVICE_TYPES).join(', ')}`,
    );
  for (const [key, text] of Object.entries(properties)) {
    if (!/^kubernetes\.(rest|internal)-service\.(labels|annotations)$/.test(key)) continue;
    const map = parseFlinkMap(text);
    const check = key.endsWith('labels') ? checkLabels : checkAnnotations;
    if (map) yield* check(map, ['spec', 'flinkConfiguration', key]);
    else yield invalid(['flinkConfiguration', key], 'this is not a map; write it like a:1,b:2');
  }
  if (!ingress) return;
  const { host, path = '/' } = parseTemplate(ingress.template ?? '', metadata);
  if (
    ingress.template === undefined ||
    !path.startsWith('/') ||
    (host && !isSubdomain(host.replace(/^\*\./, '')))
  )
    yield invalid(
      ['ingress', 'template'],
      'it must give a lower-case host name, a path or both, such as flink.example.com/{{namespace}}/{{name}}',
    );
}
