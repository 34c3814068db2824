// What the operator makes of an application, against what the real spark-submit makes of the same settings.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { run } from '../../sandbox/command.ts';
import { installConda } from '../../sandbox/conda.ts';
import { sparkPackages } from '../../sandbox/images/spark.ts';
import { toolPath } from '../../sandbox/tools.ts';
import { parseProperties } from '../../src/runtime/settings/properties.ts';
import { sharedApiServer } from '../support/api-server.ts';
import type { Namespace } from '../support/namespace.ts';
import { namespaceForTest, operatorForTest } from '../support/operators.ts';
import { APP, merged } from '../support/spark.ts';

const K = 'spark.kubernetes';
const OURS = /spillway\.dev\/|spark\.operator\//;
/** Set by one side alone, for the reason given. */
const ONE_SIDED = [
  // Defaults that the Apache operator's users have.
  'spark.authenticate',
  'spark.io.encryption.enabled',
  `${K}.driver.annotateExitException`,
  `${K}.executor.useDriverPodIP`,
  `${K}.executor.deleteOnTermination`,
  // Instructions for spark-submit itself, and its notes.
  'spark.master',
  'spark.submit.deployMode',
  'spark.app.submitTime',
  `${K}.submission.waitAppCompletion`,
  `${K}.driver.podTemplateFile`,
];

const server = sharedApiServer();
let home: string;
let javaHome: string;
beforeAll(async () => {
  home = join(await installConda(sparkPackages, console.log), 'pyspark');
  javaHome = dirname(dirname(await toolPath('javac', console.log)));
});

async function submit(ns: Namespace, spec: any) {
  const directory = await mkdtemp(join(tmpdir(), 'spillway-submit-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const conf = {
    ...spec.sparkConf,
    [`${K}.namespace`]: ns.name,
    [`${K}.submission.waitAppCompletion`]: 'false',
  };
  for (const role of ['driver', 'executor']) {
    const template = spec[`${role}Spec`]?.podTemplateSpec;
    if (!template) continue;
    conf[`${K}.${role}.podTemplateFile`] = join(directory, `${role}.json`);
    await writeFile(
      join(directory, `${role}.json`),
      JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: {}, ...template }),
    );
  }
  const [resource, ...libraries] = (spec.jars ?? spec.pyFiles).split(',');
  const args = [
    `--master=k8s://${server.url}`,
    '--deploy-mode=cluster',
    '--name=app',
    ...(spec.mainClass ? ['--class', spec.mainClass] : []),
    ...(libraries.length > 0 ? ['--py-files', libraries.join(',')] : []),
    ...Object.entries<string>(conf).flatMap(([key, value]) => ['--conf', `${key}=${value}`]),
    resource,
    ...(spec.driverArgs ?? []),
  ];
  const env = {
    JAVA_HOME: javaHome,
    SPARK_HOME: home,
    SPARK_USER: 'spark',
    SPARK_LOCAL_IP: '127.0.0.1',
    SPARK_SUBMIT_OPTS: '-XX:TieredStopAtLevel=1',
    LC_ALL: 'C.UTF-8',
    KUBECONFIG: server.kubeconfig,
    KUBERNETES_AUTH_TRYSERVICEACCOUNT: 'false',
  };
  await run(join(home, 'bin/spark-submit'), args, { env, cwd: directory, timeoutMs: 150_000 });
}

const byName = (items: any[] = []) => Object.fromEntries(items.map((item) => [item.name, item]));
const theirsOf = (map: Record<string, string> = {}) =>
  Object.fromEntries(
    Object.entries(map).filter(([key, value]) => value !== '' && !OURS.test(key) && !ONE_SIDED.includes(key)),
  );

/** All that is in the namespace, as the API server stored it, with generated names made alike. */
async function contentsOf(ns: Namespace) {
  const [pods, services, configMaps, claims] = await Promise.all(
    ['Pod', 'Service', 'ConfigMap', 'PersistentVolumeClaim'].map((kind) => ns.list(kind)),
  );
  expect([pods!.length, services!.length]).toEqual([1, 1]);
  const [{ metadata, spec }] = pods as [any];
  const marksOf = (object: any) => ({
    name: object.metadata.name,
    labels: theirsOf(object.metadata.labels),
    annotations: theirsOf(object.metadata.annotations),
  });
  const main = configMaps!.find(({ data }) => data['spark.properties']);
  const executor = configMaps!.find(({ data }) => data['podspec-configmap-key']);
  const contents = {
    pod: {
      ...marksOf({ metadata }),
      ...spec,
      volumes: byName(spec.volumes),
      containers: spec.containers.map((each: any) => ({
        ...each,
        env: byName(each.env),
        volumeMounts: byName(each.volumeMounts),
      })),
    },
    service: {
      ...marksOf(services![0]),
      ...services![0].spec,
      selector: theirsOf(services![0].spec.selector),
    },
    claims: claims!.map((claim) => ({ name: claim.metadata.name, ...claim.spec })),
    properties: theirsOf(
      Object.fromEntries(
        parseProperties(main.data['spark.properties'], '').map(({ key, value }) => [key, value]),
      ),
    ),
    executorPod: executor && parse(executor.data['podspec-configmap-key']),
  };
  expect(contents.properties).toHaveProperty(['spark.driver.host']);
  const text = JSON.stringify(contents)
    .replaceAll(main.metadata.name, 'CONF')
    .replaceAll(`${metadata.name}`, 'DRIVER')
    .replaceAll(metadata.labels['spark-app-selector'], 'ID')
    .replaceAll(ns.name, 'NAMESPACE')
    .replace(/\/var\/data\/spark-[-\da-f]+/g, 'SCRATCH');
  return JSON.parse(text);
}

/** Where we differ on purpose, as changes to what spark-submit made. */
function hardened(theirs: any) {
  const confine = (container: any) =>
    merged({ securityContext: { allowPrivilegeEscalation: false } }, container);
  const { containers, initContainers } = theirs.pod;
  const noLinks = { enableServiceLinks: false };
  const changed = merged(theirs, {
    pod: {
      ...noLinks,
      containers: containers.map(confine),
      initContainers: initContainers?.map(confine) ?? null,
    },
    // As under the Apache operator, the Service has the driver's labels.
    service: { labels: theirs.service.selector },
  });
  if (theirs.executorPod) return merged(changed, { executorPod: { spec: noLinks } });
  const file = 'executor-pod.json';
  const items = [
    ...theirs.pod.volumes['spark-conf-volume-driver'].configMap.items,
    { key: file, path: file, mode: 420 },
  ];
  return merged(changed, {
    pod: { volumes: { 'spark-conf-volume-driver': { configMap: { items } } } },
    properties: { [`${K}.executor.podTemplateFile`]: `/opt/spark/conf/${file}` },
  });
}

const volume = (name: string, settings: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [`${K}.driver.volumes.${name}.${key}`, value]),
  );

const PLAIN_PYTHON = {
  pyFiles: 'local:///job/main.py,local:///job/lib.zip',
  sparkConf: { [`${K}.container.image`]: 'spark:4', 'spark.pyspark.python': 'python3.12' },
};

const ELABORATE_JVM = {
  mainClass: 'com.example.Main',
  jars: 'local:///job/app.jar',
  driverArgs: ['--flag', 'two words', ''],
  sparkConf: {
    [`${K}.container.image`]: 'spark:4',
    [`${K}.driver.container.image`]: 'driver:4',
    [`${K}.container.image.pullPolicy`]: 'Always',
    [`${K}.container.image.pullSecrets`]: 'one,two',
    [`${K}.authenticate.driver.serviceAccountName`]: 'spark',
    [`${K}.driver.podTemplateContainerName`]: 'main',
    [`${K}.driver.request.cores`]: '500m',
    [`${K}.driver.limit.cores`]: '2',
    [`${K}.driver.label.team`]: 'data',
    [`${K}.driver.annotation.example.com/id`]: 'is {{APP_ID}}',
    [`${K}.driver.service.label.tier`]: 'batch',
    [`${K}.driver.service.annotation.note`]: 'internal',
    [`${K}.driverEnv.MODE`]: 'nightly',
    [`${K}.driver.secretKeyRef.TOKEN`]: 'keys:token',
    [`${K}.driver.secrets.certs`]: '/certs',
    [`${K}.node.selector.pool`]: 'any',
    [`${K}.driver.node.selector.pool`]: 'drivers',
    [`${K}.scheduler.name`]: 'yunikorn',
    [`${K}.hadoop.configMapName`]: 'hadoop',
    [`${K}.kerberos.krb5.configMapName`]: 'krb5',
    [`${K}.kerberos.tokenSecret.name`]: 'tokens',
    [`${K}.kerberos.tokenSecret.itemKey`]: 'hdfs',
    'spark.driver.memory': '8g',
    'spark.driver.memoryOverheadFactor': '0.27',
    'spark.driver.port': '7100',
    'spark.ui.port': '4100',
    'spark.driver.resource.gpu.amount': '1',
    'spark.driver.resource.gpu.vendor': 'nvidia.com',
    'spark.awkward key:#': 'a=b \\n "c" é😀\nspark.injected=yes',
    ...volume('hostPath.logs', {
      'mount.path': '/logs',
      'mount.readOnly': 'true',
      'options.path': '/var/log',
    }),
    ...volume('emptyDir.spark-local-dir-a', {
      'mount.path': '/fast',
      'options.medium': 'Memory',
      'options.sizeLimit': '1Gi',
    }),
    ...volume('nfs.shared', {
      'mount.path': '/shared',
      'mount.subPath': 'mine',
      'options.server': 'nfs.example',
      'options.path': '/export',
    }),
    ...volume('persistentVolumeClaim.data', {
      'mount.path': '/data',
      'options.claimName': 'OnDemand',
      'options.storageClass': 'fast',
      'options.sizeLimit': '5Gi',
    }),
  },
  driverSpec: {
    podTemplateSpec: {
      metadata: { labels: { from: 'template' }, annotations: { from: 'template' } },
      spec: {
        nodeSelector: { zone: 'a' },
        tolerations: [{ key: 'spot', operator: 'Exists' }],
        imagePullSecrets: [{ name: 'zero' }],
        initContainers: [{ name: 'fetch', image: 'busybox:1' }],
        containers: [
          {
            name: 'main',
            env: [{ name: 'OWN', value: '1' }],
            resources: { requests: { 'ephemeral-storage': '1Gi' } },
          },
          { name: 'sidecar', image: 'busybox:1' },
        ],
      },
    },
  },
  executorSpec: {
    podTemplateSpec: { spec: { containers: [{ name: 'executor' }], priorityClassName: 'low' } },
  },
};

test.each([
  ['a plain Python application', PLAIN_PYTHON],
  ['a JVM application with every feature', ELABORATE_JVM],
])('%s becomes what spark-submit makes of it', async (_, spec) => {
  const [real, ours] = [await namespaceForTest(server), await namespaceForTest(server)];
  await operatorForTest(server, ['--namespaces', ours.name]);
  const runtimeVersions = { sparkVersion: '4.1.2' };
  await ours.create({
    apiVersion: 'spark.apache.org/v1',
    kind: APP,
    metadata: { name: 'app' },
    spec: { ...spec, runtimeVersions },
  });
  await submit(real, spec);
  await ours.until('Pod', 'app-0-driver', (pod) => !pod.spec.schedulingGates);
  expect(await contentsOf(ours)).toEqual(hardened(await contentsOf(real)));
});
