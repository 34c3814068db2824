import { pino } from 'pino';
import type { KubeObject } from '../../schema/object.ts';
import { childStop } from '../../kube/backoff.ts';
import type { KubeClient } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { Store } from '../../kube/store.ts';
import { gapOf, type Gap, type Listing } from '../listing.ts';
import type { Query } from './source.ts';

/** Short, since a watch that overruns is how a silent connection is noticed. */
const WATCH_SECONDS = 20;
const scope = { namespaces: [], watchSeconds: WATCH_SECONDS, log: pino({ enabled: false }) };

function trim<T extends KubeObject>(object: T): T {
  const { managedFields, annotations: all = {}, ...metadata } = object.metadata;
  const { 'kubectl.kubernetes.io/last-applied-configuration': applied, ...annotations } = all;
  return { ...object, metadata: { ...metadata, annotations } };
}

/** Keeps the answer to one query current, and says why when it cannot. */
export class Feed<T extends KubeObject = KubeObject> {
  readonly #client: KubeClient;
  readonly #query: Query;
  readonly #onChange: () => void;
  readonly #store: Store<T>;
  #namespace: string | undefined;
  #gap: Gap | undefined;
  #hasAnswered = false;

  constructor(client: KubeClient, query: Query, onChange: () => void) {
    this.#client = client;
    this.#query = query;
    this.#namespace = query.namespace;
    this.#onChange = onChange;
    this.#store = new Store<T>(() => '', onChange);
  }

  /** Whether the first list, or the first failure, has come. */
  get hasAnswered(): boolean {
    return this.#hasAnswered;
  }

  get listing(): Listing<T> {
    const { resource, namespace } = this.#query;
    const isNarrowed = this.#namespace !== namespace;
    return {
      resource,
      namespace: this.#namespace,
      objects: this.#store.values(),
      gap: this.#gap,
      isNarrowed,
    };
  }

  async run(signal: AbortSignal): Promise<void> {
    const { resource, name, labelSelector, fallbackNamespace } = this.#query;
    const fieldSelector = name ? `metadata.name=${name}` : this.#query.fieldSelector;
    while (!signal.aborted) {
      const attempt = childStop(signal);
      const onOutcome = (error?: unknown): void => {
        const gap = error === undefined ? undefined : gapOf(error);
        const mayNarrow = fallbackNamespace && this.#namespace === undefined && this.#store.size === 0;
        if (gap?.type !== 'forbidden' || !mayNarrow) return this.#note(gap);
        this.#namespace = fallbackNamespace;
        attempt.abort();
      };
      const options = {
        resource,
        namespace: this.#namespace,
        labelSelector,
        fieldSelector,
        trim,
        scope,
        onOutcome,
      };
      await new Informer<T>(this.#client, this.#store, options).run(attempt.signal, () => undefined);
    }
  }

  #note(gap: Gap | undefined): void {
    if (this.#hasAnswered && gap?.cause === this.#gap?.cause) return;
    this.#hasAnswered = true;
    this.#gap = gap;
    this.#onChange();
  }
}
