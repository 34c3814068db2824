import { APIS } from '../../src/apis/index.ts';
import { CLUSTER_NAMESPACE } from '../../src/fleet/model/names.ts';
import type { Permission } from '../../src/kube/rbac.ts';
import { isOptIn } from '../../src/operator/api-selection.ts';
import {
  apiPermissions,
  memberPermissions,
  PERMISSIONS,
  userObjectPermissions,
} from '../../src/operator/permissions.ts';
import { apiGroupOf } from '../../src/schema/group-kind.ts';
import { code, prose, table } from '../reference/markdown.ts';
import { suffixOf } from './rules.ts';

function resourcesOf(permission: Permission): string {
  const names = permission.resources.map((resource) =>
    code([resource.plural, apiGroupOf(resource)].filter(Boolean).join('.') + suffixOf(permission)),
  );
  const listed = names.length > 0 ? names.join(', ') : code(`RESOURCE${suffixOf(permission)}`);
  return permission.isForOneObject ? `${listed}, only its own` : listed;
}

function tableOf(...sets: Permission[][]): string {
  const rows = sets.flatMap((set) =>
    set.map((permission, index) => {
      const { resources, subresource, verbs, purpose, isOptional } = permission;
      const isRepeat = subresource && resources.length > 1 && isSame(resources, set[index - 1]?.resources);
      return [
        isRepeat ? `Their ${code(suffixOf(permission))}` : resourcesOf(permission),
        verbs.join(', '),
        `${isOptional ? 'Optional: ' : ''}${prose(purpose)}`,
      ];
    }),
  );
  return table(['Resources', 'Verbs', 'For'], rows);
}

const isSame = (a: unknown[], b: unknown[] = []): boolean =>
  a.length === b.length && a.every((each, index) => each === b[index]);

export function permissionsPage(): string[] {
  const sets = PERMISSIONS;
  const engine = (name: string): Permission[] =>
    memberPermissions(APIS.filter((api) => api.engine === name && !isOptIn(api)));
  return [
    '# Permissions',
    '[The chart](install.md) grants what is on this page, for the role and engines that you choose. To use ' +
      'the roles without Helm, print them with `helm template spillway charts/spillway -s templates/rbac.yaml`.',

    '[Security](security.md) says what each kind lets its author do, and which connections the operator makes.',
    '## The check at start-up',
    'Each replica compares its rights and the installed CRDs with what its settings call for. It logs all ' +
      'that is missing in one line, `missing CRDs or permissions`, with the fields `crds`, `permissions` and ' +
      '`remedy`. It goes on running, and takes up what you add with no restart. It looks again at growing intervals, ' +
      'of 5 minutes at most, until it can log `CRDs and permissions are in place`. Optional permissions that it ' +
      'lacks get a line of their own, at level `info`.',
    'The check runs in the background, and needs only what Kubernetes grants to every account: discovery, and ' +
      'one SelfSubjectRulesReview for each namespace. Where an authorizer cannot list its rules, as with some ' +
      "clouds' IAM, each permission in doubt gets a SelfSubjectAccessReview.",

    '## A member',
    'In each namespace that it manages, or across the cluster if it manages all:',
    tableOf(sets.member),
    'In the namespace `default`, only if it manages every namespace:',
    tableOf(sets.apiServers),
    '### Flink',
    tableOf(engine('flink'), sets.flinkNodes),
    'That last row needs a ClusterRole. The chart grants it only to an operator that manages every namespace.',
    '### Kafka',
    tableOf(engine('kafka'), sets.kafkaNodes),
    'Nodes are in no namespace, so that row needs a ClusterRole.',
    '### Spark',
    tableOf(engine('spark')),
    ...APIS.filter(isOptIn).flatMap((api) => [
      `### The optional API ${code(api.name)}`,
      `Besides those of the engine ${code(api.engine)}:`,
      tableOf(apiPermissions([api])),
    ]),
    '### From outside the cluster',
    'An operator that is not in a pod, or has `--service-route proxy`, reaches engines through the API server.',
    tableOf([...new Set([...sets.flinkProxy, ...sets.kafkaProxy, ...sets.sparkProxy])]),

    '## A hub',
    'Across its API server:',
    tableOf(sets.hub),
    "For each kind that it propagates, which means its engines' kinds and those in the chart's `hub.propagate`:",
    tableOf(userObjectPermissions([])),
    `In the namespace ${code(CLUSTER_NAMESPACE)}, and in any other that a Cluster's \`secretRef\` names:`,
    tableOf(sets.memberTokens),
    '[The fleet](fleet.md#permissions) says what the hub may do in each member.',

    '## Either role',
    'With `--leader-elect` and `--dynamic-config-selector`, in the namespace of the Lease and of those ConfigMaps:',
    tableOf(sets.lease, sets.liveConfig),

    "## Jobs' pods",
    "The chart's `jobAccounts` makes these accounts, as do `examples/flink/flink-account.yaml` and " +
      "`examples/spark/spark-account.yaml`. Kafka's brokers and a job's guard need no permissions.",
    '### The account `flink`',
    'Name it in `spec.serviceAccountName`. Other jobs need no account.',
    tableOf(sets.flinkPods),
    '### The account `spark`',
    'Name it in `spark.kubernetes.authenticate.driver.serviceAccountName`.',
    tableOf(sets.sparkPods),
  ];
}
