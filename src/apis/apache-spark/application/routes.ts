// Translates the three lists of ways to the driver into Services, Ingresses and routes, with their default rules.
import type { IServiceSpec } from 'kubernetes-models/v1';
import type { SparkApplicationModel } from '../../../engines/spark/model/application.ts';
import { GRPC_ROUTES, HTTP_ROUTES, INGRESSES } from '../../../kube/resources.ts';
import type { ApplicationSpec, RouteSpec } from './schema.ts';

interface ServiceEntry {
  serviceMetadata: { name: string };
  serviceSpec: IServiceSpec;
}

const backendOf = ({ serviceMetadata, serviceSpec }: ServiceEntry): { name: string; port?: number } => ({
  name: serviceMetadata.name,
  port: serviceSpec.ports?.[0]?.port,
});

const withRules = (entry: ServiceEntry, spec: RouteSpec = {}, matches?: object[]): RouteSpec =>
  spec.rules?.length ? spec : { ...spec, rules: [{ matches, backendRefs: [backendOf(entry)] }] };

export function toRoutes(spec: ApplicationSpec): Pick<SparkApplicationModel, 'services' | 'routes'> {
  const { driverServiceIngressList = [], driverHttpRouteList = [], driverGrpcRouteList = [] } = spec;
  const ingresses = driverServiceIngressList.map((entry) => {
    const { ingressMetadata, ingressSpec = {} } = entry;
    const { name, port } = backendOf(entry);
    const path = {
      path: '/',
      pathType: 'ImplementationSpecific',
      backend: { service: { name, port: { number: port } } },
    };
    const isComplete = ingressSpec.rules?.length || ingressSpec.defaultBackend;
    return {
      resource: INGRESSES,
      metadata: ingressMetadata,
      spec: isComplete ? ingressSpec : { ...ingressSpec, rules: [{ http: { paths: [path] } }] },
      tlsSecrets: ingressSpec.tls?.map(({ secretName }) => secretName),
    };
  });
  const everyPath = [{ path: { type: 'PathPrefix', value: '/' } }];
  return {
    services: [...driverServiceIngressList, ...driverHttpRouteList, ...driverGrpcRouteList].map((entry) => ({
      metadata: entry.serviceMetadata,
      spec: entry.serviceSpec,
    })),
    routes: [
      ...ingresses,
      ...driverHttpRouteList.map((entry) => ({
        resource: HTTP_ROUTES,
        metadata: entry.httpRouteMetadata,
        spec: withRules(entry, entry.httpRouteSpec, everyPath),
      })),
      ...driverGrpcRouteList.map((entry) => ({
        resource: GRPC_ROUTES,
        metadata: entry.grpcRouteMetadata,
        spec: withRules(entry, entry.grpcRouteSpec),
      })),
    ],
  };
}
