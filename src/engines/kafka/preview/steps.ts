// The words for what Kafka's cluster reconciler did in a simulation.
import type { IPodSpec } from 'kubernetes-models/v1';
import { counted, type Step, type Trace } from '../../../contracts/preview.ts';
import { toJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { NamespaceEntry } from '../model/allowed-namespaces.ts';
import type { NodeLabelReader } from '../model/names.ts';

export function dataMountsOf(pod: (KubeObject & { spec?: IPodSpec }) | undefined): string[] {
  return (pod?.spec?.containers ?? [])
    .flatMap(({ volumeMounts = [] }) => volumeMounts)
    .flatMap(({ name, mountPath }) => (name.startsWith('kafka-data-') ? mountPath : []));
}

/** From the nodes' pods before and after. A node whose pod is only missing has its other children still. */
export function nodeSteps(
  { isBrokerPod, nodeIdOf }: NodeLabelReader,
  { before, after }: Trace<unknown>['children'],
): Step[] {
  const step = (
    pods: KubeObject[],
    verb: string,
    detail: (ids: string) => string,
    isDisruptive = true,
  ): Step[] => {
    const brokers = pods.filter(isBrokerPod).length;
    const controllers = pods.length - brokers;
    const counts = [brokers && counted(brokers, 'broker'), controllers && counted(controllers, 'controller')];
    const ids = pods.map(nodeIdOf).sort((a, b) => a - b);
    const brief = `${verb} ${counts.filter(Boolean).join(' and ')}`;
    return pods.length > 0 ? [{ brief, detail: detail(ids.join(', ')), isDisruptive }] : [];
  };
  const [was = [], is = []] = [before, after].map((children) =>
    children.filter(({ kind }) => kind === 'Pod'),
  );
  const among = (objects: KubeObject[], pod: KubeObject): KubeObject | undefined =>
    objects.find((each) => each.kind !== 'PersistentVolumeClaim' && nodeIdOf(each) === nodeIdOf(pod));
  const added = before.length > 0 ? is.filter((pod) => !among(before, pod)) : [];
  const rolled = is.filter((pod) => (among(was, pod) ?? pod).metadata.uid !== pod.metadata.uid);
  const removed = was.filter((pod) => !among(is, pod));
  const emptied = rolled.filter((pod) =>
    dataMountsOf(among(was, pod)).some((path) => !dataMountsOf(pod).includes(path)),
  );
  return [
    ...step(
      added,
      'add',
      (ids) => `Start node ${ids}, and give each broker a share of the partitions`,
      false,
    ),
    ...step(rolled, 'roll', (ids) => `Restart node ${ids}, each only when Kafka can spare it`),
    ...step(removed, 'drain and remove', (ids) => `Move all replicas off node ${ids}, and then delete it`),
    ...step(
      emptied,
      'empty a disk of',
      (ids) => `Move replicas off the disks that node ${ids} loses, and restart it without them`,
    ),
  ];
}

export function settingSteps(keys: string[]): Step[] {
  const detail = `Change through Kafka's admin API, if it accepts them: ${keys.join(', ')}`;
  return keys.length > 0 ? [{ brief: `set ${counted(keys.length, 'dynamic setting')}`, detail }] : [];
}

/**
 * The topics' and users' reconcilers act on these entries, in namespaces that a plan does not look into. So the
 * entries themselves are compared: one that goes may revoke.
 */
export function accessSteps(before: NamespaceEntry[], after: NamespaceEntry[]): Step[] {
  const [was = [], is = []] = [before, after].map((grants) =>
    grants.flatMap(({ names = [], selector, prefix }) =>
      [
        ...names.map((name) => `namespace ${name}`),
        ...(selector ? [`namespaces that match ${toJson(selector)}`] : []),
      ].map((whom) => (prefix ? `${whom} with prefix ${toJson(prefix)}` : whom)),
    ),
  );
  const added = is.filter((each) => !was.includes(each)).join('; ');
  const removed = was.filter((each) => !is.includes(each)).join('; ');
  const revocation = `Revoke the ACLs, and delete the users' Secrets, that no other entry allows; topics stay`;
  return [
    ...(added ? [{ brief: 'allow namespaces', detail: `Serve ${added}` }] : []),
    ...(removed ? [{ brief: 'withdraw access', detail: `Stop serving ${removed}. ${revocation}` }] : []),
  ];
}
