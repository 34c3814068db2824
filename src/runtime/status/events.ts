import type { Logger } from 'pino';
import { timestamp } from '../../schema/conditions.ts';
import { digest } from '../../schema/json.ts';
import type { KubeObject } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { EVENTS } from '../../kube/resources.ts';
import { LowPriorityGate } from '../controller/low-priority-gate.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import type { WorkQueue } from '../controller/queue.ts';

/** Something that happened to an object, for `kubectl describe`. */
export interface EventInput {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

interface EventObject extends KubeObject, EventInput {
  involvedObject: { apiVersion: string; kind: string; name: string; namespace?: string; uid?: string };
  source: { component: string };
  count: number;
  firstTimestamp: string;
  lastTimestamp: string;
}

const MAX_WAITING = 10_000;
const MAX_MESSAGE_LENGTH = 1024;

/** Writes Events one at a time, behind the passes: they inform, and must never hold up or fail real work. */
export class EventRecorder {
  readonly #client: KubeClient;
  readonly #log: Logger;
  readonly #metrics: Metrics;
  #waiting: { event: EventObject; since: number }[] = [];
  readonly #queues = new Set<WorkQueue>();
  readonly #gate = new LowPriorityGate(
    () => !this.#isFlushing && [...this.#queues].some((queue) => queue.isBacklogged),
  );
  #isFlushing = false;
  #writing: { uid?: string; done: Promise<void> } | undefined;
  #draining: Promise<void> | undefined;

  constructor(client: KubeClient, log: Logger, metrics: Metrics) {
    this.#client = client;
    this.#log = log;
    this.#metrics = metrics;
  }

  record(
    { apiVersion, kind, metadata: { name, namespace, uid } }: KubeObject,
    { type, reason, message }: EventInput,
  ): void {
    this.#log[type === 'Warning' ? 'warn' : 'info']({ kind, namespace, name, reason }, message);
    if (this.#waiting.length >= MAX_WAITING) return this.#metrics.droppedEvents.inc();
    const now = timestamp(Date.now());
    const event = {
      apiVersion: EVENTS.apiVersion,
      kind: EVENTS.kind,
      // An Event's name comes from its content, so a repeat raises a count in place of adding an object.
      metadata: {
        namespace: namespace ?? 'default',
        name: `${name.slice(0, 200)}.${digest([uid, reason, message], 16)}`,
      },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      source: { component: 'spillway' },
      type,
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
    };
    this.#waiting.push({ event, since: performance.now() });
    this.#draining ??= this.#drain();
  }

  /** Events wait while this queue has a backlog, until the returned function is called. */
  yieldTo(queue: WorkQueue): () => void {
    this.#queues.add(queue);
    return () => this.#queues.delete(queue);
  }

  async flush(): Promise<void> {
    this.#isFlushing = this.#draining !== undefined;
    await this.#draining;
  }

  /** Writes this object's Events now, ahead of the others. */
  async flushFor({ metadata: { uid } }: KubeObject): Promise<void> {
    const own = this.#waiting.filter(({ event }) => event.involvedObject.uid === uid);
    this.#waiting = this.#waiting.filter(({ event }) => event.involvedObject.uid !== uid);
    for (const { event } of own) await this.#attempt(event);
    if (this.#writing?.uid === uid) await this.#writing?.done;
  }

  async #drain(): Promise<void> {
    while (this.#waiting[0]) {
      await this.#gate.wait(this.#waiting[0].since);
      const event = this.#waiting.shift()?.event;
      this.#writing = event && { uid: event.involvedObject.uid, done: this.#attempt(event) };
      await this.#writing?.done;
    }
    this.#draining = undefined;
    this.#isFlushing = false;
  }

  #attempt(event: EventObject): Promise<void> {
    return this.#write(event).catch((error: unknown) => {
      this.#metrics.droppedEvents.inc();
      this.#log.debug({ event: event.metadata.name, error: messageOf(error) }, 'cannot record an event');
    });
  }

  async #write(event: EventObject): Promise<void> {
    try {
      await this.#client.create(EVENTS, event);
    } catch (error) {
      if (!hasCode(error, 409)) throw error;
      const earlier = await this.#client.get<EventObject>(EVENTS, event.metadata);
      const { lastTimestamp } = event;
      await this.#client.patch(EVENTS, event.metadata, { count: (earlier?.count ?? 0) + 1, lastTimestamp });
    }
  }
}
