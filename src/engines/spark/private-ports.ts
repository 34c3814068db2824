// The ports of a Spark master and of a driver. Whoever reaches one can kill applications or run code.
// Workers and executors have policies of their own, which close every port.
import type { IServicePort } from 'kubernetes-models/v1';
import type { PrivatePorts } from '../../schema/private-ports.ts';
import { portsOf as clusterPortsOf } from './cluster/render.ts';
import { portsOf } from './driver/network.ts';
import type { SparkApplicationModel } from './model/application.ts';
import type { SparkClusterModel } from './model/cluster.ts';
import { isOn, K8S, mapUnder, type Conf } from './model/conf.ts';
import { ROLE_LABEL } from './model/names.ts';
import { endIn, stageOf, type SparkApplicationState } from './model/state.ts';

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

export function masterPrivatePorts({ naming, conf, roles, networkPolicy }: SparkClusterModel): PrivatePorts {
  const { podTemplate, service } = roles.master;
  const own = clusterPortsOf(conf, 'master').map(([name, port]) => ({ name, port }));
  const ports = own.map(({ port }) => port);
  const isExposed =
    ['NodePort', 'LoadBalancer'].includes(service.spec.type ?? '') || service.spec.externalIPs?.length;
  const listed = service.spec.ports?.length ? targetsOf(service.spec.ports, own) : ports;
  return {
    name: naming.portsPolicy,
    workload: naming.selector,
    roles: { label: ROLE_LABEL, values: ['master'] },
    labelsOf: () => ({ ...podTemplate?.metadata?.labels, ...naming.labels }),
    ports,
    exposed: isExposed ? listed : [],
    field: networkPolicy,
  };
}

/** A driver serves Prometheus on the port of its web UI. */
const asksForScraping = (conf: Conf): boolean =>
  isOn(conf['spark.ui.prometheus.enabled']) ||
  isOn(conf[`${K8S}.driver.annotation.prometheus.io/scrape`]) ||
  Object.values(conf).includes('org.apache.spark.metrics.sink.PrometheusServlet');

/** A driver that timed out and was retained may still be running. */
const mayStillRun = ({ current, history }: SparkApplicationState): boolean =>
  current?.phase === 'retained' && (endIn(history)?.phase.endsWith('Timeout') ?? false);

export function driverPrivatePorts(
  { naming, conf, services, podTemplates, networkPolicy }: SparkApplicationModel,
  state: SparkApplicationState,
): PrivatePorts | undefined {
  if (stageOf(state.current) === 'over' && !mayStillRun(state)) return undefined;
  const own = portsOf(conf);
  const routed = services.flatMap(({ spec }) => spec.ports ?? []);
  const scraped = asksForScraping(conf) ? [{ port: 0, targetPort: 'spark-ui' }] : [];
  return {
    name: naming.portsPolicy,
    workload: naming.selector,
    roles: { label: ROLE_LABEL, values: ['driver'] },
    labelsOf: () => ({
      ...podTemplates.driver?.metadata?.labels,
      ...mapUnder(conf, `${K8S}.driver.label`),
      ...naming.labels,
    }),
    ports: own.map(({ port }) => port),
    exposed: targetsOf([...routed, ...scraped], own),
    field: networkPolicy,
  };
}
