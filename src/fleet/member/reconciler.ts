import { reconciling, type Readiness } from '../../schema/conditions.ts';
import type { Finding } from '../../schema/finding.ts';
import type { Interpreted } from '../../contracts/interpreter.ts';
import { digest } from '../../schema/json.ts';
import { keyOf, type KubeObject } from '../../schema/object.ts';
import { NAMESPACES } from '../../kube/resources.ts';
import { specErrorIn, type ConditionInput } from '../../runtime/status/status.ts';
import type { HubContext } from '../context.ts';
import { mustRunOnce } from '../interpreters/registry.ts';
import { isReportedReady, stallOf, type Cluster, type MemberView } from '../model/cluster.ts';
import { clusterKind } from '../model/kinds.ts';
import { bindingOfWork } from '../model/metadata.ts';
import { ANNOTATIONS, clusterOfWork, compareText, FINALIZERS, workNamespace } from '../model/names.ts';
import { manifestsOf, staysFinished, templateGenerationOf, type Work } from '../model/work.ts';
import { ensureNamespace, withFinalizers } from '../writes.ts';
import { planUnjoin, type RemainingWork } from './unjoin-plan.ts';
import type { Dispatcher } from './dispatcher.ts';
import { MemberMonitor, type MonitorOptions } from './monitor.ts';
import { planTaints } from './taint-plan.ts';

interface MemberListeners {
  /** Something that belongs in the member's Cluster status has changed. */
  onMember(name: string): void;
  /** Which members there are, or what a schedule may ask of one, has changed. */
  onFleet(): void;
  onCapacity(): void;
}

const RECHECK_MS = 200;
const STALLED_RECHECK_MS = 1000;
/** How long a namespace controller gets, before the hub concludes that it has none. */
const NAMESPACE_PATIENCE_MS = 3000;
const OWN_CONDITIONS = [
  'Ready',
  'Reconciling',
  'Stalled',
  'FieldsIgnored',
  'SpecWarnings',
  'CompleteAPIEnablements',
];

function routeOf({ metadata, spec }: Cluster): string {
  return digest(
    [
      metadata.uid,
      spec.apiEndpoint ?? '',
      spec.secretRef ?? '',
      spec.insecureSkipTLSVerification ?? false,
      spec.tlsServerName ?? '',
    ],
    16,
  );
}

/** Keeps a monitor for each Cluster, keeps its status and taints current, and makes its namespace for Works. */
export class MemberReconciler {
  readonly #context: HubContext;
  readonly #listeners: MemberListeners;
  readonly #monitors = new Map<string, { monitor: MemberMonitor; route: string }>();
  /** For each member, digests of the facts that the bindings were last woken for. */
  readonly #notified = new Map<string, { fleet: string; capacity: string }>();
  /** The UIDs of the Clusters whose namespace is known to exist. */
  readonly #withNamespace = new Set<string | undefined>();
  #isClosed = false;

  constructor(context: HubContext, listeners: MemberListeners) {
    this.#context = context;
    this.#listeners = listeners;
  }

  get dispatchers(): Dispatcher[] {
    return [...this.#monitors.values()].flatMap(({ monitor }) => monitor.dispatcher ?? []);
  }

  dispatcherOf(name: string): Dispatcher | undefined {
    return this.#monitors.get(name)?.monitor.dispatcher;
  }

  views(): MemberView[] {
    return this.#context.state.clusters.store
      .values()
      .map((cluster) => this.#viewOf(cluster))
      .sort((a, b) => compareText(a.name, b.name));
  }

  close(): void {
    this.#isClosed = true;
    for (const { monitor } of this.#monitors.values()) monitor.close();
  }

  async pass(
    name: string,
    options: Pick<MonitorOptions, 'clientOptions' | 'hubId'>,
  ): Promise<number | undefined> {
    const cluster = this.#context.state.clusters.store.get(keyOf({ name }));
    const findings = cluster ? clusterKind.check(cluster) : [];
    const monitor = this.#ensureMonitor(
      name,
      specErrorIn(findings) || this.#isClosed ? undefined : cluster,
      options,
    );
    this.notifyBindings(name);
    if (!cluster) return undefined;
    try {
      return await (cluster.metadata.deletionTimestamp
        ? this.#finalize(cluster, monitor)
        : this.#maintain(cluster, monitor, findings));
    } finally {
      this.notifyBindings(name);
    }
  }

  /** Wakes the bindings if the member has changed in a way that matters to them. */
  notifyBindings(name: string): void {
    const cluster = this.#context.state.clusters.store.get(keyOf({ name }));
    const old = this.#notified.get(name);
    if (!cluster) {
      if (this.#notified.delete(name)) this.#listeners.onFleet();
      return;
    }
    const { metadata, spec, status } = cluster;
    const facts = {
      ...this.#viewOf(cluster),
      cluster: spec,
      labels: metadata.labels,
      leaving: metadata.deletionTimestamp,
    };
    const digests = {
      fleet: digest({ ...facts, isKnown: Boolean(status), apis: status?.apiEnablements }, 16),
      capacity: digest(status?.resourceSummary ?? {}, 16),
    };
    this.#notified.set(name, digests);
    if (digests.fleet !== old?.fleet) this.#listeners.onFleet();
    else if (digests.capacity !== old.capacity) this.#listeners.onCapacity();
  }

  #viewOf(cluster: Cluster): MemberView {
    const { name } = cluster.metadata;
    const monitor = this.#monitors.get(name)?.monitor;
    if (monitor) return monitor.viewOf(cluster);
    const isRefused = specErrorIn(clusterKind.check(cluster)) !== undefined;
    return { name, cluster, isReady: !isRefused && isReportedReady(cluster), isProbed: isRefused };
  }

  #ensureMonitor(
    name: string,
    cluster: Cluster | undefined,
    options: Pick<MonitorOptions, 'clientOptions' | 'hubId'>,
  ): MemberMonitor | undefined {
    const old = this.#monitors.get(name);
    if (old && cluster && old.route === routeOf(cluster)) return old.monitor;
    old?.monitor.close();
    this.#monitors.delete(name);
    if (!cluster) return undefined;
    const onChange = (): void => {
      this.notifyBindings(name);
      this.#listeners.onMember(name);
    };
    const monitor = new MemberMonitor(cluster, { ...options, context: this.#context, onChange });
    this.#monitors.set(name, { monitor, route: routeOf(cluster) });
    return monitor;
  }

  async #maintain(
    seen: Cluster,
    monitor: MemberMonitor | undefined,
    findings: Finding[],
  ): Promise<number | undefined> {
    const { state, writer, client } = this.#context;
    let cluster = seen;
    let readiness = monitor ? monitor.readiness : specErrorIn(findings);
    if (monitor) {
      cluster = await writer.patchMetadata(state.clusters, seen, {
        finalizers: withFinalizers(seen.metadata.finalizers, FINALIZERS.cluster),
      });
      if (!this.#withNamespace.has(cluster.metadata.uid)) {
        const namespace = await ensureNamespace(client, workNamespace(cluster.metadata.name));
        if (!(await this.#finalizeIfDeleted(namespace))) return RECHECK_MS;
        this.#withNamespace.add(cluster.metadata.uid);
      }
    }
    if (monitor?.statusProblem && !cluster.status?.apiEnablements && readiness?.type === 'Ready')
      readiness = reconciling('StatusCollectionFailed', monitor.statusProblem);
    else if (
      !readiness ||
      (readiness.type === 'Ready' &&
        !monitor?.memberStatus &&
        !monitor?.statusProblem &&
        !cluster.status?.apiEnablements)
    )
      return undefined;

    await this.#report(cluster, monitor, readiness, findings);
    const current = state.clusters.store.get(keyOf(cluster.metadata)) ?? cluster;
    if (!monitor) return undefined;
    const taints = planTaints(
      current,
      isReportedReady(current),
      state.taintPolicies.store.values(),
      Date.now(),
    );
    const saved = await writer.save(state.clusters, current, {
      ...current,
      spec: { ...current.spec, taints },
    });
    // A taint is a new generation, which status has yet to observe.
    return saved === current ? undefined : 0;
  }

  async #report(
    cluster: Cluster,
    monitor: MemberMonitor | undefined,
    readiness: Readiness,
    findings: Finding[],
  ): Promise<void> {
    const { state, writer } = this.#context;
    const { memberStatus, statusProblem, tokenProblem } = monitor ?? {};
    const old = (cluster.status?.conditions ?? []) as ConditionInput[];
    // Conditions that others add are there for taint policies.
    const extraConditions: ConditionInput[] = old.filter(({ type }) => !OWN_CONDITIONS.includes(type));
    const type = 'CompleteAPIEnablements';
    if (!memberStatus) extraConditions.push(...old.filter((condition) => condition.type === type));
    else if (memberStatus.hasAllApis)
      extraConditions.push({ type, status: 'True', reason: 'Complete', message: 'Every API group answered' });
    else
      extraConditions.push({
        type,
        status: 'False',
        reason: 'Partial',
        message: 'An extension API server in the member does not answer',
      });
    const warnings = [
      statusProblem && `its APIs and capacity cannot be read: ${statusProblem}`,
      tokenProblem && `its token cannot be renewed, and will expire: ${tokenProblem}`,
    ].flatMap((message): Finding[] =>
      message ? [{ severity: 'warning', path: ['spec', 'secretRef'], message }] : [],
    );
    const leftovers = monitor?.leftovers ?? cluster.status?.leftovers;
    await writer.report(state.clusters, cluster, {
      status: {
        ...(memberStatus?.status ?? cluster.status),
        leftovers: leftovers?.count ? leftovers : undefined,
      },
      readiness,
      extraConditions,
      findings: [...findings, ...warnings],
    });
  }

  /** Returns false for a namespace that is being deleted, and finishes that deletion if no namespace controller does. */
  async #finalizeIfDeleted(namespace: KubeObject): Promise<boolean> {
    const { deletionTimestamp } = namespace.metadata;
    if (!deletionTimestamp) return true;
    const isEmpty = !this.#context.state.works.store
      .values()
      .some(({ metadata }) => metadata.namespace === namespace.metadata.name);
    if (isEmpty && Date.now() - Date.parse(deletionTimestamp) > NAMESPACE_PATIENCE_MS)
      await this.#context.client.replace(NAMESPACES, { ...namespace, spec: { finalizers: [] } }, 'finalize');
    return false;
  }

  #describeWork(work: Work): RemainingWork {
    const { state, interpreterOf } = this.#context;
    const key = bindingOfWork(work) ?? '';
    const isRunning = (manifest: Interpreted, ordinal: number): boolean => {
      const interpreter = interpreterOf(manifest);
      const record = work.status?.manifestStatuses?.[ordinal];
      return (
        mustRunOnce(manifest, interpreter) &&
        !staysFinished(record, templateGenerationOf(manifest), interpreter)
      );
    };
    return {
      work,
      binding: state.bindings.get(key),
      isPending: this.#context.isBindingPending(key),
      isSingle: manifestsOf(work).some(isRunning),
    };
  }

  async #finalize(cluster: Cluster, monitor: MemberMonitor | undefined): Promise<number | undefined> {
    const { state, writer, client } = this.#context;
    const { name, finalizers, uid } = cluster.metadata;
    if (!finalizers?.includes(FINALIZERS.cluster)) return undefined;
    const works = state.works.store.values().filter((work) => clusterOfWork(work) === name);
    const view = this.#viewOf(cluster);
    const { release, remove, abandon, blockedBy } = planUnjoin(
      monitor ? view : { ...view, isProbed: true, isReady: false },
      works.map((work) => this.#describeWork(work)),
    );
    for (const work of release) await writer.removeFinalizers(state.works, work, FINALIZERS.work);
    for (const work of abandon)
      await writer.patchMetadata(state.works, work, {
        annotations: { ...work.metadata.annotations, [ANNOTATIONS.abandoned]: 'true' },
      });
    for (const { metadata } of [...remove, ...abandon]) await client.delete(state.works.resource, metadata);
    if (blockedBy || stallOf(cluster)) {
      const readiness = blockedBy ?? reconciling('Leaving', 'Its work is being moved');
      await this.#report(cluster, monitor, readiness, []);
    }
    if (blockedBy) return STALLED_RECHECK_MS;
    if (works.length > 0) return RECHECK_MS;

    const namespace = await client.get(NAMESPACES, { name: workNamespace(name) });
    if (namespace) {
      if (await this.#finalizeIfDeleted(namespace)) await client.delete(NAMESPACES, namespace.metadata);
      return RECHECK_MS;
    }
    this.#withNamespace.delete(uid);
    await writer.removeFinalizers(state.clusters, cluster, FINALIZERS.cluster);
    return undefined;
  }
}
