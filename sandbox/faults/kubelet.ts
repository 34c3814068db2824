// A stand-in for the node that a bare API server lacks: it reports pods as running, and answers for what would run
// in them.
import type { Readable } from 'node:stream';
import type { IContainer, IPodSpec } from 'kubernetes-models/v1';
import { controllerOf, type KubeObject } from '../../src/schema/object.ts';
import { CHECK_PASSED } from '../../src/engines/flink/render/start-check.ts';
import { hasCode } from '../../src/kube/errors.ts';
import { PODS } from '../../src/kube/resources.ts';
import { readText } from '../../src/kube/transport.ts';
import type { ProxiedRequest } from '../fault-proxy.ts';
import { JobManager, type Answer, type Submission } from './job-manager.ts';
import { trialIdIn, type Site } from './site.ts';

interface Pod extends KubeObject {
  spec: IPodSpec;
  status?: { phase?: string };
}

interface TrialPods {
  /** What has been run, started and stopped. */
  journal: string[];
  /** By the pod's UID. */
  started: Map<string, JobManager | undefined>;
  /** The UIDs of pods that were reported as scheduled while they waited. */
  placed: Set<string>;
}

const isPod = (object: KubeObject): object is Pod => object.kind === 'Pod';

export function podStatus({ containers }: Pick<IPodSpec, 'containers'>, exitCode?: number): object {
  const startedAt = new Date().toISOString();
  const ready = exitCode === undefined;
  const state = ready ? { running: { startedAt } } : { terminated: { exitCode, startedAt } };
  return {
    phase: ready ? 'Running' : exitCode === 0 ? 'Succeeded' : 'Failed',
    podIP: '127.0.0.1',
    conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }],
    containerStatuses: containers.map(({ name }) => ({ name, ready, state, restartCount: 0 })),
  };
}

const isStartCheck = ({ spec }: Pod): boolean => JSON.stringify(spec.containers).includes(CHECK_PASSED);

/** The status of a pod that checks an image, once the pull has worked. Every image pulls here. */
function passedCheckStatus({ containers }: Pick<IPodSpec, 'containers'>): object {
  const waiting = { reason: 'CreateContainerConfigError', message: `configmap "${CHECK_PASSED}" not found` };
  const containerStatuses = containers.map(({ name }) => ({
    name,
    ready: false,
    state: { waiting },
    restartCount: 0,
  }));
  return { phase: 'Pending', containerStatuses };
}

/** A container waits for the keys that its variables come from. Flink's launch permit rests on that. */
function hasItsVariables({ env = [] }: IContainer, objects: (KubeObject & { data?: object })[]): boolean {
  return env.every(({ valueFrom: { configMapKeyRef: ref } = {} }) => {
    const source = objects.find(({ kind, metadata }) => kind === 'ConfigMap' && metadata.name === ref?.name);
    return !ref || ref.optional || ref.key in (source?.data ?? {});
  });
}

/** What an Application-mode JobManager, or a submitter, is told to run. */
function submissionIn({ args = [] }: IContainer): Submission | undefined {
  const line = args.join(' ');
  const jobId = /job-id[ =](\w+)/.exec(line)?.[1];
  const savepointPath = /--fromSavepoint (\S+)/.exec(line)?.[1];
  return jobId ? { jobId, savepointPath, programArgsList: args } : undefined;
}

export class Kubelet {
  readonly #site: Site;
  readonly #podsByTrial = new Map<string, TrialPods>();

  constructor(site: Site) {
    this.#site = site;
    site.follow((id) => queueMicrotask(() => this.#startPods(id)));
  }

  journalOf(trialId: string): string[] {
    return this.#podsOf(trialId).journal;
  }

  async answer({ method, path, body }: ProxiedRequest, upload: Readable): Promise<Answer> {
    const [, name = '', call = ''] = /\/([^/:]+):\d+\/proxy(\/.*)/.exec(decodeURIComponent(path)) ?? [];
    const id = trialIdIn(path) ?? '';
    if (call === '/json/') {
      const workers = this.#running(id).filter(({ metadata }) => metadata.name.includes('-worker-'));
      return { code: 200, body: { workers: workers.map(() => ({ state: 'ALIVE' })) } };
    }
    const text = body ?? (method === 'POST' ? await readText(upload) : '');
    return this.#jobManagerAt(id, name)?.answer(method, call, text) ?? { code: 503, body: 'no endpoints' };
  }

  #podsOf(id: string): TrialPods {
    const trialPods = this.#podsByTrial.get(id) ?? { journal: [], started: new Map(), placed: new Set() };
    this.#podsByTrial.set(id, trialPods);
    return trialPods;
  }

  #running(id: string): Pod[] {
    const { started } = this.#podsOf(id);
    const pods = this.#site.objectsOf(id).filter(isPod);
    return pods.filter(({ metadata }) => started.has(metadata.uid ?? ''));
  }

  /** `name` is that of the JobManager's pod, or of its Service. */
  #jobManagerAt(id: string, name: string): JobManager | undefined {
    const pod = this.#running(id).find(({ metadata }) => [name, `${name}-0`].includes(metadata.name));
    return this.#podsOf(id).started.get(pod?.metadata.uid ?? '');
  }

  #startPods(id: string): void {
    const objects = this.#site.objectsOf(id);
    const { started, placed, journal } = this.#podsOf(id);
    for (const pod of objects.filter(isPod)) {
      const { uid = '', name, labels = {}, deletionTimestamp } = pod.metadata;
      const { containers, schedulingGates = [] } = pod.spec;
      if (started.has(uid) || deletionTimestamp || schedulingGates.length > 0) continue;
      const isHeld = !containers.every((container) => hasItsVariables(container, objects));
      if (isHeld && isStartCheck(pod)) {
        started.set(uid, undefined);
        void this.#report(pod, passedCheckStatus(pod.spec));
      }
      // A permit goes only to a pod that has a node.
      if (isHeld && !started.has(uid) && !placed.has(uid)) {
        placed.add(uid);
        void this.#report(pod, { conditions: [{ type: 'PodScheduled', status: 'True' }] });
      }
      if (isHeld) continue;
      const jobManager = labels.component === 'jobmanager' ? new JobManager(journal) : undefined;
      started.set(uid, jobManager);
      const owner = controllerOf(pod)?.kind;
      if (owner === 'SparkApplication' || owner === 'KafkaCluster') journal.push(`pod ${name} ran`);
      const submission = containers.map(submissionIn).find(Boolean);
      const target = jobManager ?? this.#jobManagerAt(id, `${labels.cluster}-jobmanager`);
      const isTaken = submission && target?.submit(submission).code === 200;
      void this.#report(pod, podStatus(pod.spec, owner === 'Job' ? Number(!isTaken) : undefined));
    }
  }

  async #report(pod: Pod, status: object): Promise<void> {
    const { metadata } = pod;
    try {
      const target = { ...metadata, subresource: 'status' };
      await this.#site.client.patch(PODS, target, { metadata: { uid: metadata.uid }, status });
    } catch (error) {
      // These codes mean that the pod has gone. Any other error means that the API server is restarting.
      if (!hasCode(error, 404, 409, 422)) setTimeout(() => void this.#report(pod, status), 500).unref();
    }
  }
}
