import type { Interpreter } from '../../contracts/interpreter.ts';
import type { ResourceDefinition } from '../../schema/resource-definition.ts';
import type { Series } from '../telemetry/series.ts';
import type { Environment } from './reconciler.ts';
import type { Previewer, PreviewContext } from '../../contracts/preview.ts';

/** A controller, or anything else that the operator runs while it leads. */
export interface Runnable {
  /** Why it is not ready. */
  readonly problems: string[];
  /** Set if one of those is an error, and not just a list that is on its way. */
  readonly failure?: string;
  /** Runs until aborted. */
  run(signal: AbortSignal): Promise<void>;
  /** What would keep it from watching these namespaces. It changes nothing. */
  probe?(namespaces: readonly string[]): Promise<string[]>;
  /** The settings have changed. It may be called before `run`. */
  reconfigure?(): void;
  /** Starts no more passes, and waits for those under way. */
  drain(): Promise<void>;
}

/** All that the operator knows of Flink, Kafka or Spark. */
export interface Engine {
  name: string;
  kinds: ResourceDefinition[];
  interpreters: Interpreter[];
  /** The metrics that its reconcilers measure. */
  series: Series[];
  /** Loads their code only now, so that a hub or an offline command does not pay for it. */
  controllers(environment: Environment): Promise<Runnable[]>;
  /** One for each kind, for `spillway plan`. They load on demand too. */
  previewers(previewContext: PreviewContext): Promise<Previewer[]>;
}
