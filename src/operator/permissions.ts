// Everything that Spillway and its jobs' pods ask of an API server. The chart's roles, the check at start-up
// and docs/permissions.md all come from here.
import type { Api } from '../contracts/api.ts';
import type { Permission, Verb } from '../kube/rbac.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import type { Resource } from '../schema/object.ts';
import { ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS } from '../fleet/deletion-protection.ts';
import { bindingKinds, clusterKind, FLEET_KINDS, propagationKinds, workKind } from '../fleet/model/kinds.ts';
import { SERVICE_CIDRS } from '../kube/cluster-ranges.ts';
import { enginesOf } from './api-selection.ts';
import * as builtIn from '../kube/resources.ts';

const allow = (
  verbs: Verb[],
  resources: Resource[],
  purpose: string,
  more: Partial<Permission> = {},
): Permission => ({ verbs, resources, purpose, ...more });

const READ: Verb[] = ['get', 'list', 'watch'];
const MANAGE: Verb[] = [...READ, 'create', 'patch', 'delete'];
const OPTIONAL = { isOptional: true };

const resourcesOf = (kinds: Pick<ResourceDefinition, 'resource'>[]): Resource[] =>
  kinds.map(({ resource }) => resource);

/** Access to kinds whose objects users write, whether they run here or a hub propagates them. */
export const userObjectPermissions = (resources: Resource[]): Permission[] => [
  allow([...READ, 'patch'], resources, "Users' objects; patches change only their metadata"),
  allow(['update'], resources, 'Their status', { subresource: 'status' }),
  allow(['update'], resources, 'Owner references to them, where admission checks those', {
    subresource: 'finalizers',
  }),
];

const events = allow(['get', 'create', 'patch'], [builtIn.EVENTS], 'Events');
const tunnels = allow(['get', 'create'], [builtIn.PODS], 'Where a NetworkPolicy shuts the proxy out', {
  subresource: 'portforward',
  ...OPTIONAL,
});
const fleetRecords = resourcesOf([...bindingKinds, workKind]);

/** The sets named after an engine hold what it needs whichever API it serves. */
export const PERMISSIONS = {
  member: [
    events,
    allow(['get'], [builtIn.NAMESPACES], 'To see that a namespace is being deleted while its pods still run'),
  ],
  apiServers: [
    allow(
      ['list', 'watch'],
      [builtIn.ENDPOINT_SLICES],
      "To admit the API server's proxy to private ports",
      OPTIONAL,
    ),
  ],
  flink: [
    allow(
      MANAGE,
      [
        builtIn.CONFIG_MAPS,
        builtIn.SECRETS,
        builtIn.SERVICES,
        builtIn.CONTROLLER_REVISIONS,
        builtIn.DEPLOYMENTS,
        builtIn.STATEFUL_SETS,
        builtIn.AUTOSCALERS,
        builtIn.JOBS,
        builtIn.INGRESSES,
        builtIn.NETWORK_POLICIES,
        builtIn.DISRUPTION_BUDGETS,
      ],
      'Children',
    ),
    allow(['list', 'watch', 'delete'], [builtIn.PODS], 'To follow pods, and to replace them'),
    allow(['get'], [builtIn.PODS], 'To name the cause of a crash', { subresource: 'log', ...OPTIONAL }),
    allow(
      ['get'],
      [builtIn.VOLUME_CLAIMS, builtIn.SERVICE_ACCOUNTS],
      "To see that an upgrade's pods could start, before the job is stopped",
      OPTIONAL,
    ),
    allow(MANAGE, [builtIn.POD_GROUPS], 'Gang scheduling with Volcano', OPTIONAL),
  ],
  flinkNodes: [
    allow(
      ['list'],
      [builtIn.NODES, SERVICE_CIDRS],
      'To refuse jars from cluster addresses that are not private',
      OPTIONAL,
    ),
  ],
  kafka: [
    allow(
      MANAGE,
      [
        builtIn.CONFIG_MAPS,
        builtIn.VOLUME_CLAIMS,
        builtIn.PODS,
        builtIn.SECRETS,
        builtIn.SERVICES,
        builtIn.NETWORK_POLICIES,
        builtIn.DISRUPTION_BUDGETS,
      ],
      'Children',
    ),
  ],
  kafkaNodes: [allow(['get'], [builtIn.NODES], "Racks, and NodePort listeners' addresses", OPTIONAL)],
  spark: [
    allow(
      MANAGE,
      [
        builtIn.CONFIG_MAPS,
        builtIn.VOLUME_CLAIMS,
        builtIn.PODS,
        builtIn.SECRETS,
        builtIn.SERVICES,
        builtIn.STATEFUL_SETS,
        builtIn.AUTOSCALERS,
        builtIn.INGRESSES,
        builtIn.NETWORK_POLICIES,
        builtIn.DISRUPTION_BUDGETS,
      ],
      'Children',
    ),
    allow(MANAGE, [builtIn.HTTP_ROUTES, builtIn.GRPC_ROUTES], 'Routes of the Gateway API', OPTIONAL),
  ],

  flinkProxy: [
    allow(['get', 'create', 'patch', 'delete'], [builtIn.PODS, builtIn.SERVICES], "Flink's REST API", {
      subresource: 'proxy',
    }),
    tunnels,
  ],
  kafkaProxy: [allow(['get', 'create'], [builtIn.PODS], "Kafka's brokers", { subresource: 'portforward' })],
  sparkProxy: [allow(['get'], [builtIn.PODS], "The Spark master's page", { subresource: 'proxy' }), tunnels],

  hub: [
    events,
    allow(['list', 'watch'], resourcesOf(FLEET_KINDS), "The fleet's kinds"),
    allow(['update'], resourcesOf(FLEET_KINDS), 'Their status', { subresource: 'status' }),
    allow(['patch'], resourcesOf(propagationKinds), 'Their ids and finalizers'),
    allow(['update', 'patch'], [clusterKind.resource], 'Taints and finalizers'),
    allow(['get', 'create', 'update', 'patch', 'delete'], fleetRecords, 'What the hub decides'),
    allow(
      ['get'],
      [ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS],
      'To see that deletion protection is installed',
    ),
    allow(['get'], [builtIn.CRDS], 'To tell a deleted template from a deleted CRD'),
    allow(MANAGE, [builtIn.NAMESPACES], "To propagate them, and for each member's Works"),
    allow(['update'], [builtIn.NAMESPACES], 'Bindings that they own', { subresource: 'finalizers' }),
    allow(['update'], [builtIn.NAMESPACES], 'To remove one where no controller does', {
      subresource: 'finalize',
    }),
  ],
  memberTokens: [
    allow(['get', 'update'], [builtIn.SECRETS], "To use and renew the members' tokens"),
    allow(['create'], [builtIn.SECRETS], 'To make the key that encrypts secret values in Works'),
  ],

  lease: [
    allow(['create'], [builtIn.LEASES], 'Leader election'),
    allow(['get', 'update'], [builtIn.LEASES], 'Leader election', { isForOneObject: true }),
  ],
  liveConfig: [allow(['list', 'watch'], [builtIn.CONFIG_MAPS], 'Live overrides')],

  flinkPods: [
    allow([...MANAGE, 'update'], [builtIn.CONFIG_MAPS], 'High availability, and the native modes'),
    allow([...MANAGE, 'update'], [builtIn.PODS, builtIn.SERVICES, builtIn.DEPLOYMENTS], 'The native modes'),
    allow(
      ['update'],
      [builtIn.DEPLOYMENTS],
      'Owner references in the native modes, where admission checks those',
      { subresource: 'finalizers' },
    ),
  ],
  sparkPods: [
    allow(
      [...MANAGE, 'update', 'deletecollection'],
      [builtIn.CONFIG_MAPS, builtIn.VOLUME_CLAIMS, builtIn.PODS, builtIn.SERVICES],
      'Executors, and clearing up after them',
    ),
    allow(
      [...MANAGE, 'update', 'deletecollection'],
      [builtIn.DEPLOYMENTS, builtIn.STATEFUL_SETS],
      'spark.kubernetes.allocation.pods.allocator',
    ),
  ],
} satisfies Record<string, Permission[]>;

/** What a hub needs to propagate these APIs' kinds. */
export const templatePermissions = (apis: Api[]): Permission[] =>
  userObjectPermissions(resourcesOf(apis.flatMap(({ kinds }) => kinds.map(({ definition }) => definition))));

/** What these APIs add to their engines' permissions in a member. */
export const apiPermissions = (apis: Api[]): Permission[] => [
  ...templatePermissions(apis),
  ...apis.flatMap(({ permissions = [] }) => permissions),
];

/** All that a member needs in a namespace to serve these APIs. */
export const memberPermissions = (apis: Api[]): Permission[] => [
  ...apiPermissions(apis),
  ...enginesOf(apis).flatMap((engine) => PERMISSIONS[engine]),
];
