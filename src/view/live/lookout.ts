// Keeps a report current with watches. Flink is asked, and views are made, only while somebody listens.
import type { Binding } from '../../fleet/model/binding.ts';
import type { Cluster } from '../../fleet/model/cluster.ts';
import { childStop, pause } from '../../kube/backoff.ts';
import {
  membersIn,
  outageIn,
  strangersIn,
  subjectsIn,
  warningsAbout,
  warningsIn,
  type Listings,
} from '../listing.ts';
import { idOf, type Checkpoint, type Report, type Workload } from '../model.ts';
import type { KubeEvent } from '../timeline.ts';
import { identityOf, jobSiteOf, workloadOf, type JobSite, type Subject } from '../workload.ts';
import { CheckpointPoller, TICK_MS } from './checkpoint-poller.ts';
import { Feed } from './feed.ts';
import { queriesAround, queriesOf, surroundingsIn, type Source } from './source.ts';

export interface Sighting {
  /** A workload that has not changed is the same object as in the last report. */
  report: Report;
  /** Why the cluster cannot be read at all. The report is then the last that was known. */
  outage?: string;
}

interface Made extends Subject {
  checkpoint: Checkpoint | undefined;
  workload: Workload;
}

interface Focus {
  uid: string | undefined;
  events: Feed<KubeEvent>;
  pods: Feed | undefined;
  stop: AbortController;
}

interface Listener {
  /** The workload that it follows, if not all of them. */
  id?: string;
  focus?: Focus;
  signal: AbortSignal;
  hear(sighting: Sighting): void;
}

export class Lookout {
  readonly #source: Source;
  readonly #workloads: Feed[];
  readonly #bindings: Feed<Binding>;
  readonly #clusters: Feed<Cluster>;
  readonly #poller: CheckpointPoller;
  readonly #listeners = new Set<Listener>();
  #made = new Map<string, Made>();
  #hasNews = true;
  readonly #onChange = (): void => void (this.#hasNews = true);

  constructor(source: Source) {
    const queries = queriesOf(source);
    this.#source = source;
    this.#workloads = queries.workloads.map((query) => new Feed(source.client, query, this.#onChange));
    this.#bindings = new Feed(source.client, queries.bindings, this.#onChange);
    this.#clusters = new Feed(source.client, queries.clusters, this.#onChange);
    this.#poller = new CheckpointPoller(source, this.#onChange);
  }

  /** Tells of the present state and then of changes, until aborted. With an id, of that workload alone and in full. */
  listen(id: string | undefined, signal: AbortSignal, hear: Listener['hear']): void {
    const listener = { id, signal, hear };
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => {
      this.#listeners.delete(listener);
      // Or the next listener would be told ages that are long out of date.
      if (this.#listeners.size === 0) this.#poller.track([]);
    });
    this.#onChange();
  }

  async run(signal: AbortSignal): Promise<void> {
    const feeds = [...this.#workloads, this.#bindings, this.#clusters];
    const running = feeds.map((feed) => feed.run(signal));
    while (!signal.aborted) {
      if (this.#listeners.size > 0 && feeds.every(({ hasAnswered }) => hasAnswered)) {
        if (this.#hasNews) this.#tell();
        this.#poller.tick(new Set([...this.#listeners].flatMap(({ id }) => id ?? [])));
      }
      await pause(TICK_MS, signal);
    }
    await Promise.all(running);
  }

  #tell(): void {
    this.#hasNews = false;
    const listings: Listings = {
      workloads: this.#workloads.map(({ listing }) => listing),
      bindings: this.#bindings.listing,
      clusters: this.#clusters.listing,
    };
    const subjects = subjectsIn(listings);
    this.#make(subjects);
    const outage = outageIn(listings);
    const whole: Report = {
      members: membersIn(listings),
      workloads: [...this.#made.values()].map(({ workload }) => workload),
      warnings:
        outage === undefined
          ? [...warningsIn(listings, subjects), ...strangersIn(listings, this.#source.members.keys())]
          : [],
    };
    for (const listener of this.#listeners) {
      const report = listener.id === undefined ? whole : this.#inFull(listener, whole, outage);
      if (report) listener.hear({ report, outage });
    }
  }

  #make(subjects: Subject[]): void {
    const named = subjects.map((subject) => [idOf(identityOf(subject.object)), subject] as const);
    this.#poller.track(
      named.flatMap(([id, subject]): [string, JobSite][] => {
        const site = jobSiteOf(subject);
        return site ? [[id, site]] : [];
      }),
    );
    const remake = (id: string, subject: Subject): Made => {
      const inputs = { ...subject, checkpoint: this.#poller.get(id) };
      const old = this.#made.get(id);
      const keys = ['object', 'binding', 'needsBinding', 'checkpoint'] as const;
      if (old && keys.every((key) => old[key] === inputs[key])) return old;
      return { ...inputs, workload: workloadOf(subject, inputs.checkpoint) };
    };
    this.#made = new Map(named.map(([id, subject]) => [id, remake(id, subject)]));
  }

  /** Undefined until its Events have been listed. */
  #inFull(listener: Listener, whole: Report, outage: string | undefined): Report | undefined {
    const made = this.#made.get(listener.id ?? '');
    if (listener.focus?.uid !== made?.object.metadata.uid) {
      listener.focus?.stop.abort();
      listener.focus = made && this.#focusOn(made, listener.signal);
    }
    if (!made || !listener.focus) return { ...whole, workloads: [] };
    const { events, pods } = listener.focus;
    const feeds = pods ? [events, pods] : [events];
    if (!feeds.every(({ hasAnswered }) => hasAnswered)) return undefined;
    const more = outage === undefined ? warningsAbout(feeds.map(({ listing }) => listing)) : [];
    return {
      members: whole.members,
      workloads: [workloadOf(made, made.checkpoint, surroundingsIn(events.listing, pods?.listing))],
      warnings: [...whole.warnings, ...more],
    };
  }

  #focusOn(subject: Subject, signal: AbortSignal): Focus {
    const { client } = this.#source;
    const queries = queriesAround(subject);
    const stop = childStop(signal);
    const events = new Feed(client, queries.events, this.#onChange);
    const pods = queries.pods && new Feed(client, queries.pods, this.#onChange);
    void events.run(stop.signal);
    void pods?.run(stop.signal);
    return { uid: subject.object.metadata.uid, events, pods, stop };
  }
}
