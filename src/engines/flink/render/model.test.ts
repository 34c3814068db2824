// What a model can ask for beyond the fields of a FlinkCluster.
import { expect, test } from 'vitest';
import { parsedCluster } from '../../../../test/support/flink-cluster.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { describeFinding } from '../../../schema/finding.ts';
import { checkCluster } from '../checks/cluster.ts';
import { renderFirstLaunch } from '../cluster/first-launch.ts';
import { withPodSpec, type ClusterModel } from '../model/cluster.ts';

const APPLICATION = { job: { mode: 'Application' }, envVars: [{ name: 'REGION', value: 'north' }] };

function render(change: (model: ClusterModel) => Partial<ClusterModel>) {
  const cluster = parsedCluster(APPLICATION);
  const model = { ...cluster.model, ...change(cluster.model) };
  const children: any[] = renderFirstLaunch({ ...cluster, model }, DEFAULT_SETTINGS);
  return (kind: string) => children.filter((child) => child.kind === kind);
}

test("a template's other fields reach its own pods, and replace Spillway's defaults", () => {
  const flink = {
    name: 'flink-main-container',
    env: [{ name: 'ROLE', value: 'worker' }],
    securityContext: { readOnlyRootFilesystem: true },
    startupProbe: { httpGet: { port: 1 } },
    workingDir: '/work',
  };
  const fields = {
    priorityClassName: 'high',
    terminationGracePeriodSeconds: 5,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' as const } },
  };
  const initContainers = [{ name: 'prepare', image: 'prepare' }];
  const [jobManager, taskManager] = render((model) => ({
    initContainersInherit: false,
    taskManager: withPodSpec(model.taskManager, { ...fields, initContainers, containers: [flink] }),
  }))('StatefulSet').map(({ spec }) => spec.template.spec);

  expect(taskManager).toMatchObject(fields);
  const { env, ...container } = taskManager.containers[0];
  const { env: own, securityContext, ...others } = flink;
  expect(container).toMatchObject(others);
  expect(container.securityContext).toEqual(securityContext);
  expect(env.slice(2)).toEqual(own);
  expect(env[0].valueFrom.resourceFieldRef.containerName).toBe(flink.name);
  expect(taskManager.initContainers[0].env).toBeUndefined();
  expect([jobManager.priorityClassName, jobManager.terminationGracePeriodSeconds]).toEqual([undefined, 60]);
});

test('children take the names of the model, and a REST Service of its own exposes no other port', () => {
  const childrenOfKind = render(({ naming, jobManager }) => ({
    naming: { ...naming, services: { jobmanager: 'inner', rest: 'outer' }, ports: {}, configMap: 'settings' },
    jobManager: { ...jobManager, workloadKind: 'Deployment' },
    exposure: { type: 'LoadBalancer', ingress: {} },
  }));
  expect(
    childrenOfKind('Service').map(({ metadata, spec }) => [
      metadata.name,
      spec.clusterIP ?? spec.type,
      spec.ports.map(({ name }: any) => name),
    ]),
  ).toEqual([
    ['outer', 'LoadBalancer', ['rest']],
    ['inner', 'None', ['rpc', 'blob', 'query']],
  ]);
  const [{ metadata, data }] = childrenOfKind('ConfigMap');
  expect([metadata.name, data['config.yaml']]).toEqual([
    'settings',
    expect.stringContaining('rpc.address: inner\n'),
  ]);
  expect(childrenOfKind('Deployment')[0].spec.strategy).toEqual({ type: 'Recreate' });
  expect(childrenOfKind('Ingress')[0].spec.rules[0].http.paths[0].backend.service).toEqual({
    name: 'outer',
    port: { name: 'rest' },
  });
});

test('findings name the fields that the model gives', () => {
  const cluster = parsedCluster({ flinkProperties: { 'rest.port': '1' }, jobManager: { replicas: 2 } });
  const model = { ...cluster.model, fields: { ...cluster.model.fields, properties: ['flinkConfiguration'] } };
  expect([...checkCluster({ ...cluster, model })].map(describeFinding)).toEqual([
    expect.stringMatching(/^spec\.flinkConfiguration\["rest\.port"\]: /),
    expect.stringContaining('needs high-availability.type in spec.flinkConfiguration;'),
  ]);
});
