// The driver's ports and Service, the executors' NetworkPolicy, and the ways to the driver from outside.
import { digest } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { NETWORK_POLICIES, SERVICES } from '../../../kube/resources.ts';
import { isOn, itemsOf, K8S, mapUnder, type Conf } from '../model/conf.ts';
import { APP_ID_LABEL, isServiceName, ROLE_LABEL } from '../model/names.ts';
import { child, unlessEmpty } from '../model/objects.ts';
import type { DriverRenderInput, FeatureOutput } from './render-input.ts';

/** In order: the port's name, its default, and the keys that set it. */
export const PORTS: [string, number, ...string[]][] = [
  ['driver-rpc-port', 7078, 'spark.driver.port'],
  ['blockmanager', 7079, 'spark.driver.blockManager.port', 'spark.blockManager.port'],
  ['spark-ui', 4040, 'spark.ui.port'],
  ['spark-connect', 15_002, 'spark.connect.grpc.binding.port'],
];

/** Port 0 is left out: it lets Spark choose a port, which then cannot be declared. */
export function portsOf(conf: Conf): { name: string; port: number }[] {
  return PORTS.map(([name, fallback, ...keys]) => ({
    name,
    port: Number(keys.map((key) => conf[key]).find(Boolean) ?? fallback),
  })).filter(({ port }) => port !== 0);
}

function serviceNameOf(id: string): string {
  const plain = `${id}-driver-svc`;
  return isServiceName(plain) ? plain : `spark-${digest(id, 16)}-driver-svc`;
}

export function driverService({ conf, id, labels, namespace }: DriverRenderInput): FeatureOutput {
  const name = serviceNameOf(id);
  const prefix = `${K8S}.driver.service`;
  const ports = portsOf(conf);
  const portOf = (wanted: string): string => String(ports.find((each) => each.name === wanted)?.port ?? 0);
  const metadata = {
    name,
    labels: mapUnder(conf, `${prefix}.label`),
    annotations: unlessEmpty(mapUnder(conf, `${prefix}.annotation`)),
  };
  const spec = {
    clusterIP: 'None',
    selector: labels,
    publishNotReadyAddresses: isOn(conf[`${prefix}.publishNotReadyAddresses`]) || undefined,
    ipFamilyPolicy: conf[`${prefix}.ipFamilyPolicy`] ?? 'SingleStack',
    // Spark's default is IPv4, which an IPv6 cluster refuses. Left out, it is the cluster's own.
    ipFamilies: unlessEmpty(itemsOf(conf[`${prefix}.ipFamilies`])),
    ports: ports.map((port) => ({ ...port, targetPort: port.port })),
  };
  return {
    objects: [child(SERVICES, metadata, labels, { spec })],
    properties: {
      'spark.driver.host': `${name}.${namespace}.svc`,
      'spark.driver.port': portOf('driver-rpc-port'),
      'spark.driver.blockManager.port': portOf('blockmanager'),
    },
  };
}

/** Executors take connections only from their own application. */
export function executorPolicy({ id, labels }: DriverRenderInput): FeatureOutput {
  const spec = {
    podSelector: { matchLabels: { [ROLE_LABEL]: 'executor', [APP_ID_LABEL]: id } },
    policyTypes: ['Ingress'],
    ingress: [{ from: [{ podSelector: { matchLabels: { [APP_ID_LABEL]: id } } }] }],
  };
  return { objects: [child(NETWORK_POLICIES, { name: `${id}-policy` }, labels, { spec })] };
}

/** The Services, Ingresses and routes that lead to the driver from outside. */
export function renderExternalAccess({ services, routes, labels }: DriverRenderInput): KubeObject[] {
  const rendered = services.map(({ metadata, spec }) =>
    child(SERVICES, metadata, labels, {
      spec: { ...spec, selector: unlessEmpty(spec.selector ?? {}) ?? labels },
    }),
  );
  return [
    // Two routes may share a Service, if they describe it alike.
    ...new Map(rendered.map((service) => [digest(service, 16), service])).values(),
    ...routes.map(({ resource, metadata, spec }) => child(resource, metadata, labels, { spec })),
  ];
}
