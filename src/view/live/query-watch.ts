import { pino } from 'pino';
import type { KubeObject } from '../../schema/object.ts';
import { childStop } from '../../kube/backoff.ts';
import type { KubeClient } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { Store } from '../../kube/store.ts';
import { toListFailure, type ListFailure, type Listing } from '../listing.ts';
import type { ListQuery } from './source.ts';

/** Watches are short, since a dead connection is noticed only when a watch overruns. */
const WATCH_SECONDS = 20;
const scope = { namespaces: [], watchSeconds: WATCH_SECONDS, log: pino({ enabled: false }) };

function trim<T extends KubeObject>(object: T): T {
  const { managedFields, annotations: all = {}, ...metadata } = object.metadata;
  const { 'kubectl.kubernetes.io/last-applied-configuration': applied, ...annotations } = all;
  return { ...object, metadata: { ...metadata, annotations } };
}

/** Keeps the answer to one query current, and says why when it cannot. */
export class QueryWatch<T extends KubeObject = KubeObject> {
  readonly #client: KubeClient;
  readonly #query: ListQuery;
  readonly #onChange: () => void;
  readonly #store: Store<T>;
  #namespace: string | undefined;
  #failure: ListFailure | undefined;
  #hasAnswered = false;

  constructor(client: KubeClient, query: ListQuery, onChange: () => void) {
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
      failure: this.#failure,
      isNarrowed,
    };
  }

  async run(signal: AbortSignal): Promise<void> {
    const { resource, name, labelSelector, fallbackNamespace } = this.#query;
    const fieldSelector = name ? `metadata.name=${name}` : this.#query.fieldSelector;
    while (!signal.aborted) {
      const attempt = childStop(signal);
      const onOutcome = (error?: unknown): void => {
        const failure = error === undefined ? undefined : toListFailure(error);
        const mayNarrow = fallbackNamespace && this.#namespace === undefined && this.#store.size === 0;
        if (failure?.type !== 'forbidden' || !mayNarrow) return this.#note(failure);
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

  #note(failure: ListFailure | undefined): void {
    if (this.#hasAnswered && failure?.cause === this.#failure?.cause) return;
    this.#hasAnswered = true;
    this.#failure = failure;
    this.#onChange();
  }
}
