// The Apache Flink Kubernetes Operator itself, as a pod of the sandbox. Its jars are mounted from this machine.
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Cluster } from '../../sandbox/cluster.ts';
import { javaHome, javaLayer } from '../../sandbox/images/java.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { applyAll, operatorObjects } from './former-operator.ts';

/** A copy of that operator's source tree in which its jars have been built. Tests that need it are skipped without. */
export const APACHE_OPERATOR = process.env.SPILLWAY_APACHE_OPERATOR;

const NAME = 'flink-kubernetes-operator';
const IMAGE = `${NAME}:built`;
const CONF = '/opt/flink/conf';
/** By module, how the name of its jar ends. */
const JARS = { 'flink-kubernetes-standalone': /(\d|SNAPSHOT)\.jar$/, [NAME]: /-shaded\.jar$/ };

/** What a site has added to the chart's defaults: the operator looks more often, and every job gets one key. */
const SITE_DEFAULTS = `
kubernetes.operator.reconcile.interval: 3s
kubernetes.operator.observer.progress-check.interval: 2s
kubernetes.operator.observer.rest-ready.delay: 2s
execution.checkpointing.num-retained: 2
`;

const filesIn = (directory: string) => readdirSync(directory).map((file) => [file, join(directory, file)]);

function objectsFor(home: string): object[] {
  const classPath = Object.entries(JARS).map(([module, ending]) => {
    const jar = readdirSync(join(home, module, 'target')).find((file) => ending.test(file));
    if (!jar) throw new Error(`SPILLWAY_APACHE_OPERATOR has no jar of ${module}`);
    return `/operator/${module}/target/${jar}`;
  });
  const data = Object.fromEntries(
    filesIn(join(home, 'helm', NAME, 'conf')).map(([file, path]) => [file, readFileSync(path, 'utf8')]),
  );
  data['flink-conf.yaml'] += SITE_DEFAULTS;
  const env = { FLINK_CONF_DIR: CONF, OPERATOR_NAME: NAME, OPERATOR_NAMESPACE: NAME };
  const container = {
    name: NAME,
    image: IMAGE,
    args: [
      '-XX:TieredStopAtLevel=1',
      '-Xmx768m',
      `-Dlog4j.configurationFile=${CONF}/log4j-operator.properties`,
      '-cp',
      classPath.join(':'),
      'org.apache.flink.kubernetes.operator.FlinkOperator',
    ],
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    volumeMounts: [
      { name: 'operator', mountPath: '/operator', readOnly: true },
      { name: 'conf', mountPath: CONF },
    ],
  };
  const volumes = [
    { name: 'operator', hostPath: { path: home } },
    { name: 'conf', configMap: { name: 'flink-operator-config' } },
  ];
  return [
    ...operatorObjects(NAME, { terminationGracePeriodSeconds: 1, containers: [container], volumes }),
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'flink-operator-config', namespace: NAME },
      data,
    },
  ];
}

/** Installs its CRDs, and starts it. Returns a function that reads the end of its log. */
export async function startApacheOperator(cluster: Cluster): Promise<() => Promise<string>> {
  const home = resolve(APACHE_OPERATOR ?? '');
  const call = (...args: string[]) => kubectl(cluster.kubeconfig, ['-n', NAME, ...args]);
  await cluster.loadImage({
    name: IMAGE,
    layers: [javaLayer],
    config: { Entrypoint: [`${javaHome}/bin/java`] },
  });
  await call('create', '-f', join(home, 'helm', NAME, 'crds'));
  await waitFor('the CRDs to be served', () => call('get', 'flinkdeployments,flinksessionjobs'));
  await applyAll(cluster.kubeconfig, objectsFor(home));
  await call('rollout', 'status', `deployment/${NAME}`);
  return () => call('logs', `deployment/${NAME}`, '--tail=60').catch(String);
}
