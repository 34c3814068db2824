// Checks the properties that the operator reads in place of spark-submit. The driver judges the rest.
import type { Finding } from '../../../schema/finding.ts';
import { parseQuantity } from '../../../schema/quantity.ts';
import { invalid, refusal, unused, warning } from '../../../schema/spec-findings.ts';
import { checkAnnotations, checkLabels } from '../../../manifests/metadata.ts';
import { metadataUnder, type DriverRenderInput } from '../driver/render-input.ts';
import { EXCLUDED_FEATURES, isFeature } from '../driver/features.ts';
import { PORTS } from '../driver/network.ts';
import { imageOf } from '../driver/render.ts';
import { devicesOf } from '../driver/sizing.ts';
import { ON_DEMAND, volumeKeysOf, type VolumeKeys } from '../driver/volumes.ts';
import type { ApplicationFieldPaths, ApplicationRole } from '../model/application.ts';
import { checkConf, choiceRule, listRule, portRule, type ValueRule } from '../model/conf-rules.ts';
import { itemsOf, K8S, mapUnder, mibOf } from '../model/conf.ts';
import { APP_ID_LABEL, APP_NAME_LABEL, ROLE_LABEL, VERSION_LABEL } from '../model/names.ts';
import { fullName } from '../model/workload.ts';
import { checkPodText } from './pod-text-checks.ts';

const ofBoth = (prefix: string, keys: string[]): string[] =>
  ['driver', 'executor'].flatMap((role) => keys.map((key) => `${prefix}.${role}.${key}`));

/** Spark reads units such as Gi and MiB from 4.2. A version that is no number, such as "latest", is taken to be that new. */
function sizeRule(sparkVersion: string): ValueRule {
  const [, major, minor] = /^v?(\d+)\.(\d+)/.exec(sparkVersion) ?? [];
  const isOlder = Number(major) < 4 || (Number(major) === 4 && Number(minor) < 2);
  return {
    keys: ofBoth('spark', ['memory', 'memoryOverhead', 'minMemoryOverhead']),
    accepts: (value) => mibOf(value) !== undefined && !(isOlder && /i/i.test(value)),
    must: `a size such as 512m or 2g, with no fraction${isOlder ? ' and, before Spark 4.2, no "i"' : ''}`,
  };
}

const RULES: ValueRule[] = [
  {
    keys: [...ofBoth('spark', ['memoryOverheadFactor']), `${K8S}.memoryOverheadFactor`],
    accepts: (value) => /^(\d{1,6}(\.\d*)?|\.\d+)$/.test(value),
    must: 'a number such as 0.2',
  },
  {
    keys: ofBoth('spark', ['cores']),
    accepts: (value) => /^[1-9]\d*$/.test(value),
    must: `a whole number; for part of a core, set ${K8S}.driver.request.cores or ${K8S}.executor.request.cores`,
  },
  {
    keys: ofBoth(K8S, ['request.cores', 'limit.cores']),
    accepts: (value) => (parseQuantity(value) ?? -1) >= 0,
    must: 'a quantity such as 2, 0.5 or 500m',
  },
  {
    keys: ['spark.app.id'],
    accepts: (value) => /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(value),
    must: 'at most 63 lower-case letters, digits and "-", since the children are named after it',
  },
  portRule(
    0,
    PORTS.flatMap(([, , ...keys]) => keys),
  ),
  choiceRule(`${K8S}.driver.service.ipFamilyPolicy`, ['SingleStack', 'PreferDualStack', 'RequireDualStack']),
  choiceRule(`${K8S}.driver.service.ipFamilies`, ['IPv4', 'IPv6', 'IPv4,IPv6', 'IPv6,IPv4']),
  listRule('spark.local.dir'),
];

const NO_DISK = "the operator cannot read a submitter's files";
const BY_SERVICE = "the driver's address is that of its pod and Service; remove this key";
/** The keys that cannot be honoured, and why. */
const refusedKeys = ({ podTemplates }: ApplicationFieldPaths): Record<string, string> => ({
  'spark.driver.host': BY_SERVICE,
  'spark.driver.bindAddress': BY_SERVICE,
  [`${K8S}.driver.podTemplateFile`]: `${NO_DISK}; use ${fullName(podTemplates.driver)}`,
  [`${K8S}.executor.podTemplateFile`]: `${NO_DISK}; use ${fullName(podTemplates.executor)}`,
  [`${K8S}.driver.pod.featureSteps`]: `the operator has no JVM to run them in; use ${fullName(podTemplates.driver)}`,
  [`${K8S}.kerberos.krb5.path`]: `${NO_DISK}; use ${K8S}.kerberos.krb5.configMapName`,
  ...Object.fromEntries(
    ['oauthToken', 'caCertFile', 'clientKeyFile', 'clientCertFile'].map((key) => [
      `${K8S}.authenticate.driver.${key}`,
      `mount a Secret and use ${K8S}.authenticate.driver.mounted.*, or use a service account`,
    ]),
  ),
});

/** Only spark-submit reads these, or sets them. */
const OF_SUBMISSION =
  /^spark\.kubernetes\.((authenticate\.)?submission\..*|report\.interval|driver\.resourceNamePrefix|resource\.type|submitInDriver)$/;

/** A path with no scheme, or `file:`, is one that spark-submit would upload from its own disk. */
export function checkUris(list: string | undefined): string | undefined {
  const isReachable = (uri: string): boolean => /^(?!file:)[a-z][-+.a-z\d]*:/i.test(uri);
  return itemsOf(list).every(isReachable)
    ? undefined
    : `${NO_DISK}; write local:///path for a file in the image, or a URI that the driver can fetch`;
}

function checkUnsupported({ conf, podTemplates, fields, namespace }: DriverRenderInput): Finding[] {
  const findings = Object.entries(refusedKeys(fields)).flatMap(([key, message]) => {
    if (!conf[key]) return [];
    const role = /(driver|executor)\.podTemplateFile$/.exec(key)?.[1] as ApplicationRole | undefined;
    return role && podTemplates[role]
      ? unused(fields.property(key), `${fullName(fields.podTemplates[role])} takes its place`)
      : refusal(fields.property(key), message);
  });
  for (const key of [
    'spark.jars',
    'spark.files',
    'spark.archives',
    'spark.submit.pyFiles',
    'spark.kerberos.keytab',
  ]) {
    const problem = checkUris(conf[key]);
    if (problem) findings.push(refusal(fields.property(key), problem));
  }
  if (!itemsOf(conf[EXCLUDED_FEATURES]).every(isFeature))
    findings.push(
      refusal(fields.property(EXCLUDED_FEATURES), "name only Spark's optional steps, each with its package"),
    );
  for (const key of Object.keys(conf).filter((each) => OF_SUBMISSION.test(each)))
    findings.push(unused(fields.property(key), "it is spark-submit's own, and the operator takes its place"));
  if ((conf[`${K8S}.namespace`] ?? namespace) !== namespace)
    findings.push(unused(fields.property(`${K8S}.namespace`), "the driver runs in the resource's namespace"));
  return findings;
}

const VOLUME_OPTIONS = new Map([
  ['hostPath', { needed: ['path'], optional: ['type'] }],
  ['emptyDir', { needed: [], optional: ['medium', 'sizeLimit'] }],
  ['nfs', { needed: ['server', 'path'], optional: [] }],
  ['persistentVolumeClaim', { needed: ['claimName'], optional: ['storageClass', 'sizeLimit'] }],
]);

function checkVolume(
  { type, name, prefix, settings }: VolumeKeys,
  role: ApplicationRole,
  fields: ApplicationFieldPaths,
): Finding[] {
  const options = VOLUME_OPTIONS.get(type);
  const keys = Object.keys(settings);
  if (!options || !name) {
    const form = `must go on with TYPE.NAME.mount.path, where TYPE is one of ${[...VOLUME_OPTIONS.keys()].join(', ')}`;
    return [invalid(fields.property([prefix, ...keys.slice(0, 1)].join('.')), form)];
  }
  const isClaim = type === 'persistentVolumeClaim';
  const isMade = isClaim && settings['options.claimName']?.includes(ON_DEMAND);
  const needed = ['mount.path', ...options.needed.map((key) => `options.${key}`)];
  const lacking = isMade ? options.optional.filter((key) => !settings[`options.${key}`]) : [];
  // Executors' claims are made by the Spark in the image, which has the last word.
  const severity = role === 'driver' ? invalid : warning;
  const known = [
    ...needed,
    'mount.readOnly',
    'mount.subPath',
    'mount.subPathExpr',
    ...options.optional.map((key) => `options.${key}`),
  ];
  const isKnown = (key: string): boolean =>
    known.includes(key) || (isClaim && /^(label|annotation)\./.test(key));
  const size = settings['options.sizeLimit'];
  const isSizeValid = size === undefined || parseQuantity(size) !== undefined;
  return [
    ...needed
      .filter((key) => !settings[key])
      .map((key) => invalid(fields.property(`${prefix}.${key}`), 'this volume needs it; add it')),
    ...lacking.map((key) =>
      severity(fields.property(`${prefix}.options.${key}`), 'a claim is made on demand only with it; add it'),
    ),
    ...keys
      .filter((key) => !isKnown(key))
      .map((key) =>
        unused(fields.property(`${prefix}.${key}`), `Spark has no such setting for ${type} volumes`),
      ),
    ...(isSizeValid
      ? []
      : [invalid(fields.property(`${prefix}.options.sizeLimit`), 'must be a quantity such as 10Gi')]),
  ];
}

function checkMetadata({ conf, id, fields, naming }: DriverRenderInput, whose: string): Finding[] {
  const [labels, annotations] = [`${K8S}.${whose}.label`, `${K8S}.${whose}.annotation`];
  // Nothing is filled in for the Service, and the driver fills in {{EXECUTOR_ID}} itself.
  const metadata = (prefix: string): object =>
    Object.fromEntries(
      Object.entries(
        whose === 'driver.service' ? mapUnder(conf, prefix) : metadataUnder(conf, prefix, id),
      ).map(([key, value]) => [key, whose === 'executor' ? value.replaceAll('{{EXECUTOR_ID}}', '1') : value]),
    );
  const reserved = [ROLE_LABEL, APP_ID_LABEL, APP_NAME_LABEL, VERSION_LABEL, ...Object.keys(naming.selector)];
  return [
    ...[
      ...checkLabels(metadata(labels), [labels]),
      ...checkAnnotations(metadata(annotations), [annotations]),
    ].map(({ path, message }) => invalid(fields.property(path.join('.')), message)),
    ...reserved
      .filter((key) => whose !== 'driver.service' && conf[`${labels}.${key}`] !== undefined)
      .map((key) =>
        invalid(fields.property(`${labels}.${key}`), 'pods are found by this label; choose another'),
      ),
  ];
}

function checkRole({ conf, fields }: DriverRenderInput, role: ApplicationRole): Finding[] {
  return [
    ...volumeKeysOf(conf, role).flatMap((keys) => checkVolume(keys, role, fields)),
    ...devicesOf(conf, role)
      .filter(({ vendor }) => !vendor && role === 'driver')
      .map(({ name }) =>
        invalid(
          fields.property(`spark.driver.resource.${name}.vendor`),
          'Kubernetes needs it; add one such as nvidia.com',
        ),
      ),
  ];
}

export function checkApplicationConf(input: DriverRenderInput): Finding[] {
  const { conf, sparkVersion, fields } = input;
  const findings = [
    ...checkConf(input, [sizeRule(sparkVersion), ...RULES]),
    ...checkPodText(input),
    ...checkUnsupported(input),
    ...checkRole(input, 'driver'),
    ...checkRole(input, 'executor'),
    ...['driver', 'driver.service', 'executor'].flatMap((whose) => checkMetadata(input, whose)),
  ];
  if (!imageOf(conf))
    findings.push(invalid(fields.property(`${K8S}.container.image`), 'the driver needs an image; add one'));
  const token = `${K8S}.kerberos.tokenSecret`;
  if (conf[`${token}.name`] && !conf[`${token}.itemKey`])
    findings.push(
      invalid(fields.property(`${token}.itemKey`), 'name the key of the Secret that holds the tokens'),
    );
  return findings;
}
