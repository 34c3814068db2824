// A FlinkCluster's passes, run in memory against a kubelet that the test speaks for.
import { flinkClusterAdapter } from '../../src/apis/flinkoperator/adapter.ts';
import { planCluster } from '../../src/engines/flink/cluster/plan.ts';
import { reportCluster } from '../../src/engines/flink/cluster/report.ts';
import { observationOf } from './flink-cluster.ts';
import { ago, answered, NOW } from './lifecycle-fixtures.ts';
import { storedCluster } from './manifests.ts';

export const RUNNING = { running: { startedAt: ago(0) } };
export const waitingWith = (reason: string, message = '') => ({ waiting: { reason, message } });

export class SimulatedCluster {
  objects: any[] = [];
  status: any;
  annotations = {};
  referencedObjects = new Map();
  sessionJobs: any[] = [];
  now = NOW;
  isJobUp = false;
  spec: any;

  /** The cluster starts out healthy. */
  constructor(spec: object) {
    this.spec = spec;
    this.reconcile();
    this.runPods(() => ({ state: RUNNING }), true);
    this.isJobUp = true;
    this.reconcile();
  }

  /** Runs passes until one changes nothing, and returns the readiness of the last. */
  reconcile(edit: object = {}) {
    this.spec = { ...this.spec, ...edit };
    for (let passes = 0; passes < 20; passes++) {
      const cluster = storedCluster(this.spec, this.status);
      cluster.metadata.annotations = this.annotations;
      const id = this.status?.components?.job?.id;
      const report = this.isJobUp && id ? answered({ id }) : { type: 'down' };
      const { sessionJobs, referencedObjects, now } = this;
      const observation = observationOf(cluster, this.objects, {
        report,
        sessionJobs,
        referencedObjects,
        now,
      });
      const plan = planCluster(observation);
      const { state, readiness } = reportCluster(plan, observation);
      this.status = flinkClusterAdapter.writeStatus(state, this.status);
      plan.childActions.forEach((action) => this.#perform(action));
      if (plan.requeue !== 'now' && plan.childActions.length === 0) return readiness;
    }
    throw new Error('it does not settle');
  }

  /** The pod templates of the Jobs that check a new spec. */
  get checks(): any[] {
    return this.objects
      .filter(
        ({ kind, metadata }) => kind === 'Job' && metadata.labels['spillway.dev/errand'] === 'preflight',
      )
      .map(({ spec }) => spec.template.spec);
  }

  /** Gives each workload that has none a pod, whose containers have the status that `statusOf` gives. */
  runPods(statusOf: (container: any, workload: string) => object, isReady = false) {
    for (const workload of this.objects.filter(({ spec }) => spec?.template)) {
      const { metadata, spec } = workload;
      const pod = this.objects.find(
        (each) => each.kind === 'Pod' && each.metadata.name === `${metadata.name}-0`,
      );
      if (pod && workload.kind !== 'Job' && workload.status?.readyReplicas) continue;
      workload.status = { readyReplicas: isReady ? spec.replicas : 0 };
      const containerStatuses = spec.template.spec.containers.map((container: any) => ({
        name: container.name,
        restartCount: 0,
        ...statusOf(container, metadata.name),
      }));
      const { labels } = spec.template.metadata;
      this.objects = this.objects.filter((each) => each !== pod);
      this.objects.push({
        kind: 'Pod',
        metadata: { ...metadata, name: `${metadata.name}-0`, labels },
        status: { containerStatuses },
      });
    }
  }

  #perform({ type, live, wanted }: any) {
    const isGone = ({ kind, metadata: { name } }: any) =>
      live &&
      ((kind === live.kind && name === live.metadata.name) ||
        (kind === 'Pod' && name === `${live.metadata.name}-0` && live.spec?.template));
    this.objects = this.objects.filter((each) => !isGone(each));
    const creationTimestamp = new Date(this.now).toISOString();
    if (type !== 'delete')
      this.objects.push({ ...wanted, metadata: { ...wanted.metadata, creationTimestamp } });
  }
}
