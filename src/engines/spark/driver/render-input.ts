// The input from which every part of one attempt's driver is rendered, and what each part gives back.
import type { IContainer, IEnvVar, IVolume, IVolumeMount } from 'kubernetes-models/v1';
import type { PodTemplate } from '../../../schema/embedded.ts';
import type { KubeObject, Labels } from '../../../schema/object.ts';
import type { ApplicationRole, SparkApplicationModel } from '../model/application.ts';
import { K8S, under, type Conf } from '../model/conf.ts';
import { APP_ID_LABEL, APP_NAME_LABEL, ROLE_LABEL, VERSION_LABEL } from '../model/names.ts';
import type { DriverSecret } from './secret.ts';

export interface DriverRenderInput extends SparkApplicationModel {
  namespace: string;
  attempt: number;
  /** Spark's application id, and the start of the children's names. */
  id: string;
  /** The labels of the driver's pod and of its other resources. */
  labels: Labels;
  /** The template's container that runs Spark, and its others. */
  container: Partial<IContainer>;
  sidecars: Partial<IContainer>[];
  /** Set if the application has secrets. `podTemplates` then refer to the attempt's Secret for theirs. */
  secrets?: AttemptSecrets;
}

/** What the executors' pods get in place of secret values. */
export interface ExecutorSecrets {
  variables: IEnvVar[];
  /** Changes to the driver's properties. Undefined removes one. */
  properties: Conf;
}

export interface AttemptSecrets {
  secret: DriverSecret;
  executors: ExecutorSecrets;
}

/** What one of Spark's feature steps adds to a driver. */
export interface FeatureOutput {
  env?: IEnvVar[];
  volumes?: { volume: IVolume; mount: Omit<IVolumeMount, 'name'> }[];
  properties?: Conf;
  objects?: KubeObject[];
  /** Claims that the user has named, which belong to no attempt. */
  namedClaims?: KubeObject[];
  serviceAccountName?: string;
}

function asLabel(appName: string): string {
  return appName
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .slice(0, 63)
    .replace(/^-|-$/g, '');
}

/** The labels or annotations that the properties below a prefix set. */
export function metadataUnder(conf: Conf, prefix: string, id: string): Labels {
  return Object.fromEntries(
    under(conf, prefix).map(([key, value]) => [key, value.replaceAll('{{APP_ID}}', () => id)]),
  );
}

/** Spark runs in the template's container that a property names, or else in the first. */
export function sparkContainerOf(
  template: PodTemplate | undefined,
  conf: Conf,
  role: ApplicationRole,
): Partial<IContainer> | undefined {
  const name = conf[`${K8S}.${role}.podTemplateContainerName`];
  const containers = template?.spec?.containers ?? [];
  return containers.find((each) => name && each.name === name) ?? containers[0];
}

export function buildRenderInput(application: SparkApplicationModel, attempt: number): DriverRenderInput {
  const { owner, conf, naming, podTemplates, sparkVersion } = application;
  const id = conf['spark.app.id'] || naming.appId(attempt);
  const container = sparkContainerOf(podTemplates.driver, conf, 'driver') ?? {};
  return {
    ...application,
    namespace: owner.metadata.namespace ?? 'default',
    attempt,
    id,
    labels: {
      ...metadataUnder(conf, `${K8S}.driver.label`, id),
      ...naming.labels,
      ...naming.selector,
      [ROLE_LABEL]: 'driver',
      [APP_ID_LABEL]: id,
      [APP_NAME_LABEL]: asLabel(conf['spark.app.name'] || owner.metadata.name),
      [VERSION_LABEL]: sparkVersion,
    },
    container,
    sidecars: (podTemplates.driver?.spec?.containers ?? []).filter((each) => each !== container),
  };
}
