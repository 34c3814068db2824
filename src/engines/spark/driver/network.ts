import type { IServiceSpec } from 'kubernetes-models/v1';
import { digest } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { GRPC_ROUTES, HTTP_ROUTES, INGRESSES, NETWORK_POLICIES, SERVICES } from '../../../kube/resources.ts';
import type { RouteSpec } from '../model/application.ts';
import { isOn, itemsOf, K8S, mapUnder, type Conf } from '../model/conf.ts';
import { APP_ID_LABEL, isServiceName, ROLE_LABEL } from '../model/names.ts';
import { child, unlessEmpty, type ChildMetadata } from '../model/objects.ts';
import type { DriverRenderInput, FeatureOutput } from './render-input.ts';

/** In order: the port's name, its default, and the keys that set it. */
export const PORTS: [string, number, ...string[]][] = [
  ['driver-rpc-port', 7078, 'spark.driver.port'],
  ['blockmanager', 7079, 'spark.driver.blockManager.port', 'spark.blockManager.port'],
  ['spark-ui', 4040, 'spark.ui.port'],
  ['spark-connect', 15_002, 'spark.connect.grpc.binding.port'],
];

/** 0 lets Spark choose a port, which then cannot be declared. */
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

interface Exposed {
  serviceMetadata: ChildMetadata;
  serviceSpec: IServiceSpec;
}

const backendOf = ({ serviceMetadata, serviceSpec }: Exposed): { name: string; port?: number } => ({
  name: serviceMetadata.name,
  port: serviceSpec.ports?.[0]?.port,
});

function routeOf(exposed: Exposed, spec: RouteSpec = {}, matches?: object[]): { spec: RouteSpec } {
  return {
    spec: spec.rules?.length ? spec : { ...spec, rules: [{ matches, backendRefs: [backendOf(exposed)] }] },
  };
}

/** The Services, Ingresses and routes that lead to the driver from outside. */
export function renderExternalAccess({ spec, labels }: DriverRenderInput): KubeObject[] {
  const { driverServiceIngressList = [], driverHttpRouteList = [], driverGrpcRouteList = [] } = spec;
  const services = [...driverServiceIngressList, ...driverHttpRouteList, ...driverGrpcRouteList].map(
    ({ serviceMetadata, serviceSpec }) =>
      child(SERVICES, serviceMetadata, labels, {
        spec: { ...serviceSpec, selector: unlessEmpty(serviceSpec.selector ?? {}) ?? labels },
      }),
  );
  const ingresses = driverServiceIngressList.map((exposed) => {
    const { ingressMetadata, ingressSpec } = exposed;
    const { name, port } = backendOf(exposed);
    const path = {
      path: '/',
      pathType: 'ImplementationSpecific',
      backend: { service: { name, port: { number: port } } },
    };
    const isComplete = ingressSpec?.rules?.length || ingressSpec?.defaultBackend;
    return child(INGRESSES, ingressMetadata, labels, {
      spec: isComplete ? ingressSpec : { ...ingressSpec, rules: [{ http: { paths: [path] } }] },
    });
  });
  const everyPath = [{ path: { type: 'PathPrefix', value: '/' } }];
  return [
    // Two entries may share a Service, if they describe it alike.
    ...new Map(services.map((service) => [digest(service, 16), service])).values(),
    ...ingresses,
    ...driverHttpRouteList.map((each) =>
      child(HTTP_ROUTES, each.httpRouteMetadata, labels, routeOf(each, each.httpRouteSpec, everyPath)),
    ),
    ...driverGrpcRouteList.map((each) =>
      child(GRPC_ROUTES, each.grpcRouteMetadata, labels, routeOf(each, each.grpcRouteSpec)),
    ),
  ];
}
