import { createHash } from 'node:crypto';
import type { IContainer, IEnvVar, IVolume, IVolumeMount } from 'kubernetes-models/v1';
import type { PodTemplate } from '../../../schema/embedded.ts';
import type { KubeObject, Labels } from '../../../schema/object.ts';
import type { ApplicationSpec, SparkApplication } from '../model/application.ts';
import { confOf, K8S, under, type Conf } from '../model/conf.ts';
import { attemptOf } from '../model/history.ts';
import {
  APP_ID_LABEL,
  APP_NAME_LABEL,
  APPLICATION_LABEL,
  OPERATOR_LABELS,
  ROLE_LABEL,
  VERSION_LABEL,
} from '../model/names.ts';
import { chooseMainApplication, type MainApplication } from './main-application.ts';
import type { DriverSecret } from './secret.ts';

const MAX_ID_LENGTH = 46;

/** What every part of one attempt's driver is made from. */
export interface DriverRenderInput {
  name: string;
  namespace: string;
  uid?: string;
  spec: ApplicationSpec;
  conf: Conf;
  main: MainApplication;
  attempt: number;
  /** Spark's application id, and the start of the children's names. */
  id: string;
  labels: Labels;
  /** The template's container that runs Spark, and its others. */
  container: Partial<IContainer>;
  sidecars: Partial<IContainer>[];
  /** Set while a driver with secrets is rendered. */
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
  /** The spec as the user wrote it, for digests. The blueprint's has templates that refer to the Secret. */
  writtenSpec: ApplicationSpec;
}

/** What one of Spark's features adds to a driver. */
export interface FeatureOutput {
  env?: IEnvVar[];
  volumes?: { volume: IVolume; mount: Omit<IVolumeMount, 'name'> }[];
  properties?: Conf;
  objects?: KubeObject[];
  /** Claims that the user has named, which are no attempt's own. */
  namedClaims?: KubeObject[];
  serviceAccountName?: string;
}

function idOf(namespace: string, name: string, attempt: number): string {
  const plain = `${name}-${attempt}`;
  if (plain.length <= MAX_ID_LENGTH) return plain;
  const hash = createHash('sha256').update(`${namespace}/${name}/${attempt}`).digest('hex');
  // No part of a name may start with a dash, as one would after a dot.
  return `${plain.slice(0, 9).replace(/\.$/, '-')}-${BigInt(`0x${hash}`).toString(36).slice(0, 36)}`;
}

function asLabel(appName: string): string {
  return appName
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .slice(0, 63)
    .replace(/^-|-$/g, '');
}

/** The labels or annotations below a prefix. */
export function metadataUnder(conf: Conf, prefix: string, id: string): Labels {
  return Object.fromEntries(
    under(conf, prefix).map(([key, value]) => [key, value.replaceAll('{{APP_ID}}', () => id)]),
  );
}

export function sparkContainerOf(
  template: PodTemplate | undefined,
  name: string | undefined,
): Partial<IContainer> | undefined {
  const containers = template?.spec?.containers ?? [];
  return containers.find((each) => name && each.name === name) ?? containers[0];
}

export function buildRenderInput({
  metadata: { name, namespace = 'default', uid },
  spec,
  status,
}: SparkApplication): DriverRenderInput {
  const conf = confOf(spec);
  const attempt = attemptOf(status).id;
  const id = conf['spark.app.id'] || idOf(namespace, name, attempt);
  const template = spec.driverSpec?.podTemplateSpec;
  const container = sparkContainerOf(template, conf[`${K8S}.driver.podTemplateContainerName`]) ?? {};
  return {
    name,
    namespace,
    uid,
    spec,
    conf,
    main: chooseMainApplication(spec),
    attempt,
    id,
    labels: {
      ...metadataUnder(conf, `${K8S}.driver.label`, id),
      ...OPERATOR_LABELS,
      [APPLICATION_LABEL]: name,
      [ROLE_LABEL]: 'driver',
      [APP_ID_LABEL]: id,
      [APP_NAME_LABEL]: asLabel(conf['spark.app.name'] || name),
      [VERSION_LABEL]: spec.runtimeVersions.sparkVersion,
    },
    container,
    sidecars: (template?.spec?.containers ?? []).filter((each) => each !== container),
  };
}
