// Keeps a report current with watches. Flink is asked, and views are made, only while somebody listens.
import type { Binding } from '../../fleet/model/binding.ts';
import type { Cluster } from '../../fleet/model/cluster.ts';
import { childStop, pause } from '../../kube/backoff.ts';
import {
  membersIn,
  outageIn,
  unknownMemberWarnings,
  observeWorkloads,
  warningsAbout,
  warningsIn,
  type Listings,
} from '../listing.ts';
import { idOf, type Checkpoint, type StatusReport, type WorkloadSummary } from '../../contracts/report.ts';
import type { KubeEvent } from '../timeline.ts';
import {
  identityOf,
  locateJob,
  presentWorkload,
  type JobLocation,
  type WorkloadObservation,
} from '../workload.ts';
import { CheckpointPoller, TICK_MS } from './checkpoint-poller.ts';
import { QueryWatch } from './query-watch.ts';
import { relatedQueries, buildQueries, toRelatedObjects, type ReportSource } from './source.ts';

export interface ReportUpdate {
  /** A workload that has not changed is the same object as in the last report. */
  report: StatusReport;
  /** Why the cluster cannot be read at all. The report is then the last that was known. */
  outage?: string;
}

interface PresentedWorkload extends WorkloadObservation {
  checkpoint: Checkpoint | undefined;
  workload: WorkloadSummary;
}

interface Focus {
  uid: string | undefined;
  events: QueryWatch<KubeEvent>;
  pods: QueryWatch | undefined;
  stop: AbortController;
}

interface Listener {
  /** The one workload to follow. Undefined for all. */
  id?: string;
  focus?: Focus;
  signal: AbortSignal;
  onUpdate(update: ReportUpdate): void;
}

export class ReportWatcher {
  readonly #source: ReportSource;
  readonly #workloads: QueryWatch[];
  readonly #bindings: QueryWatch<Binding>;
  readonly #clusters: QueryWatch<Cluster>;
  readonly #poller: CheckpointPoller;
  readonly #listeners = new Set<Listener>();
  #presented = new Map<string, PresentedWorkload>();
  #hasChanged = true;
  readonly #onChange = (): void => void (this.#hasChanged = true);

  constructor(source: ReportSource) {
    const queries = buildQueries(source);
    this.#source = source;
    this.#workloads = queries.workloads.map((query) => new QueryWatch(source.client, query, this.#onChange));
    this.#bindings = new QueryWatch(source.client, queries.bindings, this.#onChange);
    this.#clusters = new QueryWatch(source.client, queries.clusters, this.#onChange);
    this.#poller = new CheckpointPoller(source, this.#onChange);
  }

  /** Reports the present state and then each change, until aborted. With an id, reports that workload alone, in full. */
  listen(id: string | undefined, signal: AbortSignal, onUpdate: Listener['onUpdate']): void {
    const listener = { id, signal, onUpdate };
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => {
      this.#listeners.delete(listener);
      // Forget the checkpoints, or the next listener would be shown ages that are long out of date.
      if (this.#listeners.size === 0) this.#poller.track([]);
    });
    this.#onChange();
  }

  async run(stop: AbortSignal): Promise<void> {
    // Each kind's watch listens to the signal, and Node warns of more than ten listeners on the caller's.
    const { signal } = childStop(stop);
    const watches = [...this.#workloads, this.#bindings, this.#clusters];
    const running = watches.map((watch) => watch.run(signal));
    while (!signal.aborted) {
      if (this.#listeners.size > 0 && watches.every(({ hasAnswered }) => hasAnswered)) {
        if (this.#hasChanged) this.#notify();
        this.#poller.tick(new Set([...this.#listeners].flatMap(({ id }) => id ?? [])));
      }
      await pause(TICK_MS, signal);
    }
    await Promise.all(running);
  }

  #notify(): void {
    this.#hasChanged = false;
    const listings: Listings = {
      workloads: this.#workloads.map(({ listing }) => listing),
      bindings: this.#bindings.listing,
      clusters: this.#clusters.listing,
    };
    const observations = observeWorkloads(listings);
    this.#present(observations);
    const outage = outageIn(listings);
    const whole: StatusReport = {
      members: membersIn(listings),
      workloads: [...this.#presented.values()].map(({ workload }) => workload),
      warnings:
        outage === undefined
          ? [
              ...warningsIn(listings, observations),
              ...unknownMemberWarnings(listings, this.#source.members.keys()),
            ]
          : [],
    };
    for (const listener of this.#listeners) {
      const report = listener.id === undefined ? whole : this.#detailedReport(listener, whole, outage);
      if (report) listener.onUpdate({ report, outage });
    }
  }

  #present(observations: WorkloadObservation[]): void {
    const named = observations.map(
      (observation) => [idOf(identityOf(observation.object)), observation] as const,
    );
    this.#poller.track(
      named.flatMap(([id, observation]): [string, JobLocation][] => {
        const location = locateJob(observation);
        return location ? [[id, location]] : [];
      }),
    );
    const remake = (id: string, observation: WorkloadObservation): PresentedWorkload => {
      const inputs = { ...observation, checkpoint: this.#poller.get(id) };
      const old = this.#presented.get(id);
      const keys = ['object', 'binding', 'needsBinding', 'checkpoint'] as const;
      if (old && keys.every((key) => old[key] === inputs[key])) return old;
      return { ...inputs, workload: presentWorkload(observation, inputs.checkpoint) };
    };
    this.#presented = new Map(named.map(([id, observation]) => [id, remake(id, observation)]));
  }

  /** The report for a listener that follows one workload. Undefined until that workload's Events have been listed. */
  #detailedReport(
    listener: Listener,
    whole: StatusReport,
    outage: string | undefined,
  ): StatusReport | undefined {
    const presented = this.#presented.get(listener.id ?? '');
    if (listener.focus?.uid !== presented?.object.metadata.uid) {
      listener.focus?.stop.abort();
      listener.focus = presented && this.#focusOn(presented, listener.signal);
    }
    if (!presented || !listener.focus) return { ...whole, workloads: [] };
    const { events, pods } = listener.focus;
    const watches = pods ? [events, pods] : [events];
    if (!watches.every(({ hasAnswered }) => hasAnswered)) return undefined;
    const more = outage === undefined ? warningsAbout(watches.map(({ listing }) => listing)) : [];
    return {
      members: whole.members,
      workloads: [
        presentWorkload(presented, presented.checkpoint, toRelatedObjects(events.listing, pods?.listing)),
      ],
      warnings: [...whole.warnings, ...more],
    };
  }

  #focusOn(observation: WorkloadObservation, signal: AbortSignal): Focus {
    const { client } = this.#source;
    const queries = relatedQueries(observation);
    const stop = childStop(signal);
    const events = new QueryWatch(client, queries.events, this.#onChange);
    const pods = queries.pods && new QueryWatch(client, queries.pods, this.#onChange);
    void events.run(stop.signal);
    void pods?.run(stop.signal);
    return { uid: observation.object.metadata.uid, events, pods, stop };
  }
}
