// The schema of SparkApplication.
import type { CommonStatus } from '../../../schema/conditions.ts';
import { embedded, type PodTemplate } from '../../../schema/embedded.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import {
  choice,
  defaulted,
  integer,
  list,
  object,
  refused,
  required,
  text,
  textList,
  textMap,
  type Field,
  type Infer,
} from '../../../schema/builders.ts';
import { childMetadataFields, commonSpecFields, historyFields, opaque } from '../schema.ts';
import { STATE_NAMES, type StateHistory } from '../history.ts';
import { GROUP } from '../names.ts';
import { tolerationsSchema } from './tolerations.ts';

export const SPARK_APPLICATIONS: Resource = {
  apiVersion: `${GROUP}/v1`,
  kind: 'SparkApplication',
  plural: 'sparkapplications',
};

const podsOf = (who: string): Field<{ podTemplateSpec?: PodTemplate }> =>
  object(`Settings of ${who} that sparkConf has no key for.`, {
    podTemplateSpec: embedded('PodTemplateSpec', 'The pod to start from. sparkConf is laid over it.'),
  });

const named = required(
  object('The name, labels and annotations.', {
    ...childMetadataFields,
    name: required(text('Its name.', { minLength: 1, form: 'name' })),
  }),
);

const service = {
  serviceMetadata: named,
  serviceSpec: required(embedded('ServiceSpec', 'With no selector, it selects the driver.')),
};

const routeSpec = object("The route's spec.", {
  parentRefs: list(
    'The gateways to attach to. At least one is needed.',
    object('A gateway.', {
      group: text("The parent's API group."),
      kind: text("The parent's kind."),
      namespace: text("The parent's namespace."),
      name: required(text("The parent's name.")),
      sectionName: text('One of its listeners.'),
      port: integer('One of its ports.'),
    }),
  ),
  hostnames: textList('The hosts to match.'),
  rules: list("With none, everything goes to the Service's first port.", opaque('Passed on as it is.')),
});

/** The fields that hold URIs. */
export const URI_FIELDS = ['jars', 'pyFiles', 'sparkRFiles', 'files'] as const;

const CHILDREN = { limit: 100 };

export const applicationSpecSchema = object('What to run.', {
  ...commonSpecFields,
  mainClass: text("The class to run. Without it, the jar's Main-Class."),
  jars: text("URIs, with commas between. The first is the application's jar."),
  pyFiles: text('URIs, with commas between. The first is the script to run.'),
  sparkRFiles: text('The URI of an R script to run.'),
  files: text('URIs, with commas between, that are added to spark.files.'),
  driverArgs: textList("The application's arguments. $(NAME) expands if the driver has that variable."),
  proxyUser: text('The Hadoop user to act as.'),
  deploymentMode: refused(
    defaulted(choice('Where the driver runs.', ['ClusterMode', 'ClientMode']), 'ClusterMode'),
    'the driver always runs in a pod of its own; use ClusterMode',
  ),
  driverSpec: podsOf('the driver'),
  executorSpec: podsOf('executors'),
  configMapSpecs: list(
    'ConfigMaps that are made for each attempt. Mount them through a pod template.',
    object('A ConfigMap.', {
      name: required(text('Its name.', { minLength: 1, form: 'name' })),
      labels: textMap('Its labels.'),
      annotations: textMap('Its annotations.'),
      data: textMap('Its files.', { form: 'files' }),
    }),
    CHILDREN,
  ),
  driverServiceIngressList: list(
    'Ways to the driver through an Ingress.',
    object('A Service and an Ingress.', {
      ...service,
      ingressMetadata: named,
      ingressSpec: embedded('IngressSpec', "With no rules, every path goes to the Service's first port."),
    }),
    CHILDREN,
  ),
  driverHttpRouteList: list(
    'Ways to the driver through an HTTPRoute of the Gateway API.',
    object('A Service and a route.', { ...service, httpRouteMetadata: named, httpRouteSpec: routeSpec }),
    CHILDREN,
  ),
  driverGrpcRouteList: list(
    'Ways to the driver through a GRPCRoute of the Gateway API.',
    object('A Service and a route.', { ...service, grpcRouteMetadata: named, grpcRouteSpec: routeSpec }),
    CHILDREN,
  ),
  applicationTolerations: defaulted(tolerationsSchema, {}),
});

const driverRecord = object("The present attempt's driver. No other pod is ever started for the attempt.", {
  podName: text("The pod's name."),
  uid: text("The pod's UID."),
  specDigest: text('Of the spec that it was made from. Absent if another operator made it.'),
});

export const applicationSchema = object(
  'A Spark application: a driver, and the executors that it asks for.',
  {
    spec: required(applicationSpecSchema),
    status: object('What the operator has seen and done.', {
      ...historyFields(Object.values(STATE_NAMES)),
      driver: driverRecord,
    }),
  },
);

export type ApplicationSpec = Infer<typeof applicationSpecSchema>;
export type RouteSpec = Infer<typeof routeSpec>;

export interface ApplicationStatus extends CommonStatus, StateHistory {
  driver?: Infer<typeof driverRecord>;
}

export interface SparkApplication extends KubeObject {
  spec: ApplicationSpec;
  status?: ApplicationStatus;
}
