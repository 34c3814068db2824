// The ports of a Spark master and of a driver. Whoever reaches one can kill applications or run code.
// Workers and executors have policies of their own, which close every port.
import type { IServicePort } from 'kubernetes-models/v1';
import type { PrivatePorts } from '../../schema/private-ports.ts';
import { portsOf as clusterPortsOf } from './cluster/render.ts';
import { portsOf } from './driver/network.ts';
import type { SparkApplication } from './model/application.ts';
import type { SparkCluster } from './model/cluster.ts';
import { confOf, isOn, K8S, mapUnder, type Conf } from './model/conf.ts';
import { APPLICATION_LABEL, CLUSTER_LABEL, OPERATOR_LABELS, ROLE_LABEL } from './model/names.ts';
import { endIn, stageOf } from './model/states.ts';

interface NamedPort {
  name: string;
  port: number;
}

/** The ports of the pod that these ports of a Service lead to. */
const targetsOf = (servicePorts: IServicePort[], own: NamedPort[]): number[] =>
  own
    .filter(({ name, port }) =>
      servicePorts.some((each) => [name, port].includes(each.targetPort ?? each.port)),
    )
    .map(({ port }) => port);

export function masterPrivatePorts({ metadata: { name }, spec }: SparkCluster): PrivatePorts {
  const { serviceSpec = {}, statefulSetSpec } = spec.masterSpec ?? {};
  const own = clusterPortsOf(spec, 'master').map(([portName, port]) => ({ name: portName, port }));
  const ports = own.map(({ port }) => port);
  const isExposed =
    ['NodePort', 'LoadBalancer'].includes(serviceSpec.type ?? '') || serviceSpec.externalIPs?.length;
  const listed = serviceSpec.ports?.length ? targetsOf(serviceSpec.ports, own) : ports;
  return {
    name: `${name}-master-ports`,
    workload: { [CLUSTER_LABEL]: name },
    roles: { label: ROLE_LABEL, values: ['master'] },
    labelsOf: () => ({ ...statefulSetSpec?.template?.metadata?.labels, ...OPERATOR_LABELS }),
    ports,
    exposed: isExposed ? listed : [],
    field: spec.networkPolicy,
  };
}

/** A driver serves Prometheus on the port of its web UI. */
const asksForScraping = (conf: Conf): boolean =>
  isOn(conf['spark.ui.prometheus.enabled']) ||
  isOn(conf[`${K8S}.driver.annotation.prometheus.io/scrape`]) ||
  Object.values(conf).includes('org.apache.spark.metrics.sink.PrometheusServlet');

/** A driver that timed out and was retained is still running. */
const mayRunOn = (status: SparkApplication['status']): boolean =>
  status?.currentState?.currentStateSummary === 'TerminatedWithoutReleaseResources' &&
  (endIn(status.stateTransitionHistory)?.currentStateSummary.endsWith('TimedOut') ?? false);

export function driverPrivatePorts({
  metadata: { name },
  spec,
  status,
}: SparkApplication): PrivatePorts | undefined {
  if (stageOf(status?.currentState) === 'over' && !mayRunOn(status)) return undefined;
  const conf = confOf(spec);
  const own = portsOf(conf);
  const { driverServiceIngressList = [], driverHttpRouteList = [], driverGrpcRouteList = [] } = spec;
  const routed = [...driverServiceIngressList, ...driverHttpRouteList, ...driverGrpcRouteList].flatMap(
    ({ serviceSpec }) => serviceSpec.ports ?? [],
  );
  const scraped = asksForScraping(conf) ? [{ port: 0, targetPort: 'spark-ui' }] : [];
  return {
    name: `${name}-driver-ports`,
    workload: { [APPLICATION_LABEL]: name },
    roles: { label: ROLE_LABEL, values: ['driver'] },
    labelsOf: () => ({
      ...spec.driverSpec?.podTemplateSpec?.metadata?.labels,
      ...mapUnder(conf, `${K8S}.driver.label`),
      ...OPERATOR_LABELS,
    }),
    ports: own.map(({ port }) => port),
    exposed: targetsOf([...routed, ...scraped], own),
    field: spec.networkPolicy,
  };
}
