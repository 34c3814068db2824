import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { CommonStatus } from '../../schema/conditions.ts';
import type { KubeObject } from '../../schema/object.ts';
import type { Sample, Series } from './series.ts';

const MOVE_BUCKETS = [1, 5, 15, 30, 60, 120, 300, 900];
/** How long after a scrape the metrics count as being read. It is longer than any sensible scrape interval. */
const SCRAPED_FOR_MS = 600_000;

/**
 * The operator's Prometheus metrics. Series that name an object are emptied before each scrape, so none outlives
 * its object.
 */
export class Metrics {
  readonly registry = new Registry();
  readonly #registers = [this.registry];
  readonly #samplers = new Set<() => void>();
  readonly #workloads = new Map<Series, Counter | Gauge>();
  #scrapedAt = -Infinity;

  readonly passes = new Counter({
    name: 'spillway_reconcile_total',
    help: 'Passes over an object, by result: ok or error',
    labelNames: ['kind', 'result'],
    registers: this.#registers,
  });
  readonly passSeconds = new Histogram({
    name: 'spillway_reconcile_duration_seconds',
    help: 'Time that a pass took',
    labelNames: ['kind'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: this.#registers,
  });
  readonly queueDepth = new Gauge({
    name: 'spillway_queue_depth',
    help: 'Objects that are waiting for a pass, or in one',
    labelNames: ['kind'],
    registers: this.#registers,
  });
  readonly objects = new Gauge({
    name: 'spillway_objects',
    help: 'Managed objects, by the condition that holds: Ready, Reconciling, Stalled or Paused',
    labelNames: ['kind', 'condition'],
    registers: this.#registers,
  });
  readonly #stalled = new Gauge({
    name: 'spillway_object_stalled',
    help: '1 for each object that is Stalled, with its reason',
    labelNames: ['kind', 'namespace', 'name', 'reason'],
    registers: this.#registers,
  });
  readonly requests = new Counter({
    name: 'spillway_api_requests_total',
    help: 'Requests to the API server, by method and status code (0 for no answer)',
    labelNames: ['method', 'code'],
    registers: this.#registers,
  });
  readonly droppedEvents = new Counter({
    name: 'spillway_events_dropped_total',
    help: 'Events that could not be recorded',
    registers: this.#registers,
  });
  readonly members = new Gauge({
    name: 'spillway_fleet_members',
    help: "A hub's members, by whether they are ready: true or false",
    labelNames: ['ready'],
    registers: this.#registers,
  });
  readonly evictions = new Counter({
    name: 'spillway_fleet_evictions_total',
    help: 'Evictions from a member, by reason',
    labelNames: ['reason'],
    registers: this.#registers,
  });
  readonly reloads = new Counter({
    name: 'spillway_config_reloads_total',
    help: 'Tries at changing the live configuration, by result: applied or rejected',
    labelNames: ['result'],
    registers: this.#registers,
  });
  readonly isReloadRejected = new Gauge({
    name: 'spillway_config_rejected',
    help: '1 while the live configuration cannot be read or applied, and earlier values are in force',
    registers: this.#registers,
  });
  readonly moves = new Counter({
    name: 'spillway_fleet_moves_total',
    help: 'Jobs that have arrived in another member, by type: Failover, Planned or Return',
    labelNames: ['type'],
    registers: this.#registers,
  });
  readonly moveStageSeconds = new Histogram({
    name: 'spillway_fleet_move_stage_seconds',
    help: 'Time that each stage of those moves took',
    labelNames: ['type', 'stage'],
    buckets: MOVE_BUCKETS,
    registers: this.#registers,
  });
  readonly restorePointAge = new Histogram({
    name: 'spillway_fleet_restore_point_age_seconds',
    help: 'Age of the state that those jobs resumed from',
    labelNames: ['type'],
    buckets: MOVE_BUCKETS,
    registers: this.#registers,
  });
  readonly movesUnderWay = new Gauge({
    name: 'spillway_fleet_moves_under_way',
    help: 'Jobs that are changing member, by stage',
    labelNames: ['stage'],
    registers: this.#registers,
  });
  readonly leader = new Gauge({
    name: 'spillway_leader',
    help: '1 if this process is the one that acts',
    registers: this.#registers,
  });

  /** Whether anyone scrapes the metrics, and so whether a request to an engine is worth making for their sake. */
  get isScraped(): boolean {
    return performance.now() - this.#scrapedAt < SCRAPED_FOR_MS;
  }

  /** Adds a workload's sample to the present scrape. An `onScrape` callback calls this. */
  record([series, labels, value]: Sample): void {
    let metric = this.#workloads.get(series);
    if (!metric) {
      const options = { ...series, registers: this.#registers };
      metric = series.type === 'counter' ? new Counter(options) : new Gauge(options);
      this.#workloads.set(series, metric);
    }
    metric.inc(labels, value);
  }

  countConditions(kind: string, objects: (KubeObject & { status?: CommonStatus })[]): void {
    const conditions = objects.flatMap(({ status }) => status?.conditions ?? []);
    for (const condition of ['Ready', 'Reconciling', 'Stalled', 'Paused']) {
      const holding = conditions.filter((each) => each?.type === condition && each.status === 'True');
      this.objects.set({ kind, condition }, holding.length);
    }
    for (const { metadata, status } of objects) {
      const stall = status?.conditions?.find((each) => each?.type === 'Stalled' && each.status === 'True');
      const { namespace = '', name } = metadata;
      if (stall) this.#stalled.set({ kind, namespace, name, reason: stall.reason }, 1);
    }
  }

  includeProcess(): void {
    collectDefaultMetrics({ register: this.registry });
  }

  /** Runs `sample` before each scrape, until the returned function is called. */
  onScrape(sample: () => void): () => void {
    this.#samplers.add(sample);
    return () => this.#samplers.delete(sample);
  }

  scrape(): Promise<string> {
    this.#scrapedAt = performance.now();
    for (const metric of [this.#stalled, ...this.#workloads.values()]) metric.reset();
    for (const sample of this.#samplers) sample();
    return this.registry.metrics();
  }
}
