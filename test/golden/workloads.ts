// Plays Kubernetes' own controllers, the kubelet, and what would run in the pods, one step at a time.
import { JobManager } from '../../sandbox/faults/job-manager.ts';
import { hasLabels, now, type Answer, type ApiServer } from './api-server.ts';

export const JAR_DIGEST = `sha256:${'1'.repeat(64)}`;

const isReady = (pod: any) =>
  pod.status?.conditions?.some(({ type, status }: any) => type === 'Ready' && status === 'True');

export function podStatus({ spec }: any, exitCode?: number, messageOf?: (container: any) => string) {
  const statusOf = (code?: number) => (container: any) => ({
    name: container.name,
    ready: code === undefined,
    restartCount: 0,
    state:
      code === undefined
        ? { running: { startedAt: now() } }
        : {
            terminated: {
              exitCode: code,
              startedAt: now(),
              finishedAt: now(),
              message: messageOf?.(container),
            },
          },
  });
  return {
    phase: exitCode === undefined ? 'Running' : exitCode === 0 ? 'Succeeded' : 'Failed',
    podIP: '192.0.2.1',
    conditions: [
      { type: 'PodScheduled', status: 'True' },
      { type: 'Ready', status: exitCode === undefined ? 'True' : 'False' },
    ],
    initContainerStatuses: spec.initContainers?.map(statusOf(0)),
    containerStatuses: spec.containers.map(statusOf(exitCode)),
  };
}

export class Workloads {
  /** What Flink was asked to do. */
  readonly journal: string[] = [];
  readonly #server: ApiServer;
  /** By the pod's UID. */
  readonly #jobManagers = new Map<string, { flink: JobManager; facts?: object }>();

  constructor(server: ApiServer) {
    this.#server = server;
  }

  step(): void {
    const server = this.#server;
    const uids = new Set(server.all().map(({ metadata }) => metadata.uid));
    for (const object of server.all())
      if (
        object.metadata.ownerReferences?.length &&
        !object.metadata.ownerReferences.some(({ uid }: any) => uids.has(uid))
      )
        server.delete(object);
    for (const claim of server.all('PersistentVolumeClaim'))
      server.patch(claim, { status: { phase: 'Bound', capacity: claim.spec.resources.requests } });
    for (const service of server.all('Service'))
      if (service.spec.type === 'LoadBalancer')
        server.patch(service, { status: { loadBalancer: { ingress: [{ ip: '192.0.2.3' }] } } });
    for (const pod of server.all('Pod')) this.#start(pod);
    for (const kind of ['StatefulSet', 'Deployment', 'Job'])
      for (const workload of server.all(kind)) this.#control(workload);
  }

  /** A request to a Service's or a pod's port. */
  answer(host: string, method: string, path: string, body: string): Answer {
    const pods = this.#server.all('Pod').filter(isReady);
    if (path === '/json/')
      return {
        code: 200,
        body: {
          workers: pods
            .filter(({ metadata }) => metadata.name.includes('-worker-'))
            .map(() => ({ state: 'ALIVE' })),
        },
      };
    const jobManager = this.#jobManagerAt(host);
    if (!jobManager) return { code: 503, body: { kind: 'Status', message: 'no endpoints' } };
    const value = Buffer.from(JSON.stringify(jobManager.facts ?? {})).toString('base64url');
    if (path === '/jobmanager/config')
      return { code: 200, body: jobManager.facts ? [{ key: 'spillway.run', value }] : [] };
    return jobManager.flink.answer(method, path, body);
  }

  #jobManagerAt(host: string) {
    const selector = this.#server.get('Service', host)?.spec.selector;
    const terms =
      selector &&
      Object.entries(selector)
        .map((pair) => pair.join('='))
        .join();
    const pod = this.#server
      .all('Pod')
      .find((each) => (terms ? hasLabels(each, terms) : each.metadata.name === host));
    return this.#jobManagers.get(pod?.metadata.uid);
  }

  #control(workload: any): void {
    const {
      apiVersion,
      kind,
      metadata: { name, namespace, uid, generation },
      spec,
    } = workload;
    const { replicas = 1, template } = spec;
    const pods = this.#server.all('Pod').filter(({ metadata }) => metadata.ownerReferences?.[0].uid === uid);
    for (const pod of pods.slice(replicas)) this.#server.delete(pod);
    const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
    for (let index = 0; index < replicas; index++)
      if (!this.#server.get('Pod', `${name}-${index}`))
        this.#server.create({
          apiVersion: 'v1',
          kind: 'Pod',
          metadata: { ...template.metadata, name: `${name}-${index}`, namespace, ownerReferences },
          spec: template.spec,
        });
    const ready = pods.filter(isReady).length;
    const ended = { Succeeded: 'Complete', Failed: 'Failed' }[pods[0]?.status?.phase as string];
    const status =
      kind === 'Job'
        ? { ready, conditions: ended ? [{ type: ended, status: 'True' }] : [] }
        : { observedGeneration: generation, replicas, readyReplicas: ready, updatedReplicas: replicas };
    this.#server.patch(workload, { status });
  }

  /** Undefined while a ConfigMap that a variable needs is missing. Flink's launch permit rests on that. */
  #variablesOf({ env = [] }: any): Record<string, string> | undefined {
    const variables: Record<string, string> = {};
    for (const { name, value, valueFrom } of env) {
      const ref = valueFrom?.configMapKeyRef;
      variables[name] = ref ? this.#server.get('ConfigMap', ref.name)?.data?.[ref.key] : value;
      if (ref && !ref.optional && variables[name] === undefined) return undefined;
    }
    return variables;
  }

  /** The guard's answer for a store that holds nothing newer than the operator knows of. */
  #clearance(container: any) {
    const text = this.#variablesOf(container)?.SPILLWAY_ORDER;
    if (!text) return undefined;
    const { store, launch, jobId, origin, isSubmitted } = JSON.parse(text);
    const chosen = { checkpoints: `${store}/run-${launch}`, restoreFrom: origin?.path };
    const facts = { run: `run-${launch}`, fencingMs: 0, submission: isSubmitted && { jobId, ...chosen } };
    return { type: 'cleared', ...chosen, facts };
  }

  #start(pod: any): void {
    const { metadata, spec, status } = pod;
    if (status?.phase || spec.schedulingGates?.length) return;
    const report = (change: object) =>
      void this.#server.patch(pod, { spec: { nodeName: 'node' }, status: change });
    const variables = spec.containers.map((container: any) => this.#variablesOf(container));
    const hasNoImage = spec.containers[0].image.endsWith(':absent');
    if (hasNoImage || JSON.stringify(spec.containers).includes('spillway-check-passed')) {
      const waiting = hasNoImage
        ? { reason: 'ImagePullBackOff', message: 'manifest unknown' }
        : { reason: 'CreateContainerConfigError', message: 'configmap "spillway-check-passed" not found' };
      return report({
        phase: 'Pending',
        containerStatuses: spec.containers.map(({ name }: any) => ({
          name,
          ready: false,
          restartCount: 0,
          state: { waiting },
        })),
      });
    }
    if (variables.includes(undefined))
      return report({ conditions: [{ type: 'PodScheduled', status: 'True' }] });

    const clearance = spec.containers.map((container: any) => this.#clearance(container)).find(Boolean);
    const line = (spec.containers[0].args ?? []).join(' ');
    const jobId = /job-id[ =](\w+)/.exec(line)?.[1];
    const savepointPath =
      clearance?.restoreFrom ??
      (variables[0].SPILLWAY_RESTORE_FROM || /--fromSavepoint (\S+)/.exec(line)?.[1]);
    const isJob = metadata.ownerReferences?.[0].kind === 'Job';
    const labels = metadata.labels ?? {};
    if (labels.component === 'jobmanager' && !isJob)
      this.#jobManagers.set(metadata.uid, { flink: new JobManager(this.journal), facts: clearance?.facts });
    const target = this.#jobManagers.get(metadata.uid) ?? this.#jobManagerAt(`${labels.cluster}-jobmanager`);
    if (jobId) target?.flink.submit({ jobId, savepointPath, programArgsList: spec.containers[0].args });
    const messageOf = (container: any) =>
      JSON.stringify(
        container.name === 'spillway-fetch' ? { digest: JAR_DIGEST } : this.#clearance(container),
      );
    report(podStatus(pod, isJob ? 0 : undefined, messageOf));
  }
}
