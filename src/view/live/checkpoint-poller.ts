import { sameJson } from '../../schema/json.ts';
import { KubeClient } from '../../kube/client.ts';
import type { Checkpoint } from '../../contracts/report.ts';
import type { JobLocation } from '../workload.ts';
import { CheckpointReader, CONCURRENCY } from './checkpoint-reader.ts';
import type { ReportSource } from './source.ts';

export const TICK_MS = 250;
/** The limit for each cluster, which makes 20 reads a second however many jobs there are. */
const READS_PER_TICK = 5;
const REST_MS = 3000;

interface Entry {
  location: JobLocation;
  route: KubeClient | Checkpoint;
  /** Undefined until the first read. */
  checkpoint: Checkpoint | undefined;
  /** When the next read is due. Infinite during a read. */
  dueAt: number;
}

/** Reads every running job's checkpoints in turn, at a bounded rate. Jobs go by their workload's id. */
export class CheckpointPoller {
  readonly #reader: CheckpointReader;
  readonly #onChange: () => void;
  readonly #inFlight = new Map<KubeClient, number>();
  #entries = new Map<string, Entry>();

  constructor(source: ReportSource, onChange: () => void) {
    this.#reader = new CheckpointReader(source);
    this.#onChange = onChange;
  }

  /** Returns the same object until the checkpoint changes, so that callers can compare by identity. */
  get(id: string): Checkpoint | undefined {
    return this.#entries.get(id)?.checkpoint;
  }

  /** Sets the jobs to poll, and forgets any other. */
  track(locations: [id: string, location: JobLocation][]): void {
    const entryFor = (id: string, location: JobLocation): Entry => {
      const old = this.#entries.get(id);
      if (old && sameJson(old.location, location)) return old;
      const route = this.#reader.routeTo(location);
      return { location, route, checkpoint: route instanceof KubeClient ? undefined : route, dueAt: 0 };
    };
    this.#entries = new Map(locations.map(([id, location]) => [id, entryFor(id, location)]));
    this.#reader.keepOnly(new Set(locations.map(([, { jobId }]) => jobId)));
  }

  /** Starts the reads that are due: the favoured first, then those that have waited longest. */
  tick(favoured: ReadonlySet<string>): void {
    const now = performance.now();
    const due = [...this.#entries]
      .filter(([, { dueAt }]) => dueAt <= now)
      .sort(
        ([a, one], [b, other]) =>
          Number(favoured.has(b)) - Number(favoured.has(a)) || one.dueAt - other.dueAt,
      );
    const started = new Map<KubeClient, number>();
    for (const [, entry] of due) {
      const { route } = entry;
      if (!(route instanceof KubeClient)) continue;
      const count = started.get(route) ?? 0;
      if (count === READS_PER_TICK || this.#inFlight.get(route) === CONCURRENCY) continue;
      started.set(route, count + 1);
      void this.#read(entry, route);
    }
  }

  async #read(entry: Entry, client: KubeClient): Promise<void> {
    const count = (change: number): unknown =>
      this.#inFlight.set(client, (this.#inFlight.get(client) ?? 0) + change);
    entry.dueAt = Infinity;
    count(1);
    const checkpoint = await this.#reader.read(entry.location, client);
    count(-1);
    entry.dueAt = performance.now() + REST_MS;
    if (sameJson(checkpoint, entry.checkpoint)) return;
    entry.checkpoint = checkpoint;
    this.#onChange();
  }
}
