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
