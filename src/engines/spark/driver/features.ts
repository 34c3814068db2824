// The optional parts of a driver, under the names by which `excludedFeatureSteps` leaves them out.
import type { PodTemplate } from '../../../schema/embedded.ts';
import { literally } from '../../../schema/expansion.ts';
import { toJson } from '../../../schema/json.ts';
import { CONFIG_MAPS } from '../../../kube/resources.ts';
import { itemsOf, K8S, under } from '../model/conf.ts';
import { child, gracePeriodOf } from '../model/objects.ts';
import type { DriverRenderInput, FeatureOutput } from './render-input.ts';
import { withVariables } from './executor-secrets.ts';
import { driverService, executorPolicy } from './network.ts';
import { configuredVolumes, scratchVolumes } from './volumes.ts';

export const EXCLUDED_FEATURES = `${K8S}.driver.pod.excludedFeatureSteps`;
export const EXECUTOR_TEMPLATE_FILE = `${K8S}.executor.podTemplateFile`;
export const EXECUTOR_TEMPLATE_KEY = 'podspec-configmap-key';
export const EXECUTOR_TEMPLATE_SUFFIX = '-driver-podspec-conf-map';

function serviceAccount({ conf }: DriverRenderInput): FeatureOutput {
  return { serviceAccountName: conf[`${K8S}.authenticate.driver.serviceAccountName`] };
}

function mountedSecrets({ conf }: DriverRenderInput): FeatureOutput {
  return {
    volumes: under(conf, `${K8S}.driver.secrets`).map(([secretName, mountPath]) => ({
      // A Secret's name may have dots, but a volume's may not.
      volume: { name: `${secretName.replaceAll('.', '-')}-volume`, secret: { secretName } },
      mount: { mountPath },
    })),
  };
}

function secretVariables({ conf }: DriverRenderInput): FeatureOutput {
  return {
    env: under(conf, `${K8S}.driver.secretKeyRef`).map(([variable, reference]) => {
      const [name = '', key = ''] = reference.split(':');
      return { name: variable, valueFrom: { secretKeyRef: { name, key } } };
    }),
  };
}

function hadoopConfiguration({ conf }: DriverRenderInput): FeatureOutput {
  const name = conf[`${K8S}.hadoop.configMapName`];
  const mountPath = '/opt/hadoop/conf';
  if (!name) return {};
  return {
    env: [{ name: 'HADOOP_CONF_DIR', value: mountPath }],
    properties: { [`${K8S}.executor.hadoopConfigMapName`]: name },
    volumes: [{ volume: { name: 'hadoop-properties', configMap: { name } }, mount: { mountPath } }],
  };
}

function kerberos({ conf }: DriverRenderInput): FeatureOutput {
  const name = conf[`${K8S}.kerberos.krb5.configMapName`];
  const secretName = conf[`${K8S}.kerberos.tokenSecret.name`];
  const mountPath = '/mnt/secrets/hadoop-credentials';
  const tokens = `${mountPath}/${conf[`${K8S}.kerberos.tokenSecret.itemKey`]}`;
  const volumes: FeatureOutput['volumes'] = [];
  if (name)
    volumes.push({
      volume: { name: 'krb5-file', configMap: { name } },
      mount: { mountPath: '/etc/krb5.conf', subPath: 'krb5.conf' },
    });
  if (!secretName) return { volumes };
  volumes.push({ volume: { name: 'hadoop-secret', secret: { secretName } }, mount: { mountPath } });
  return { env: [{ name: 'HADOOP_TOKEN_FILE_LOCATION', value: literally(tokens) }], volumes };
}

/**
 * The file that the driver makes executors from. With service links, each pod would get variables for every
 * Service of the namespace, and with thousands no process could start.
 */
export function executorPodFile(input: DriverRenderInput, template?: PodTemplate): string {
  const variables = input.secrets?.executors.variables ?? [];
  const { metadata = {}, spec } = withVariables(template, input.conf, variables);
  return toJson({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata,
    spec: {
      enableServiceLinks: false,
      containers: [],
      ...spec,
      terminationGracePeriodSeconds: gracePeriodOf(spec),
    },
  });
}

function executorTemplate(input: DriverRenderInput): FeatureOutput {
  const { podTemplates, id, labels } = input;
  const template = podTemplates.executor;
  if (!template) return {};
  const name = id + EXECUTOR_TEMPLATE_SUFFIX;
  const [key, mountPath, path] = [EXECUTOR_TEMPLATE_KEY, '/opt/spark/pod-template', 'pod-spec-template.yml'];
  const data = { [key]: executorPodFile(input, template) };
  const volume = { name: 'pod-template-volume', configMap: { name, items: [{ key, path }] } };
  return {
    objects: [child(CONFIG_MAPS, { name }, labels, { immutable: true, data })],
    volumes: [{ volume, mount: { mountPath } }],
    properties: { [EXECUTOR_TEMPLATE_FILE]: `${mountPath}/${path}` },
  };
}

const FEATURES = Object.entries({
  DriverKubernetesCredentialsFeatureStep: serviceAccount,
  DriverServiceFeatureStep: driverService,
  NetworkPolicyFeatureStep: executorPolicy,
  MountSecretsFeatureStep: mountedSecrets,
  EnvSecretsFeatureStep: secretVariables,
  MountVolumesFeatureStep: configuredVolumes,
  HadoopConfDriverFeatureStep: hadoopConfiguration,
  KerberosConfDriverFeatureStep: kerberos,
  PodTemplateConfigMapStep: executorTemplate,
  LocalDirsFeatureStep: scratchVolumes,
}).map(([name, feature]) => ({ step: `org.apache.spark.deploy.k8s.features.${name}`, feature }));

export const isFeature = (name: string): boolean => FEATURES.some(({ step }) => step === name);

export function runFeatureSteps(input: DriverRenderInput): FeatureOutput[] {
  const excluded = itemsOf(input.conf[EXCLUDED_FEATURES]);
  return FEATURES.filter(({ step }) => !excluded.includes(step)).map(({ feature }) => feature(input));
}
