/** A controller, or anything else that the operator runs while it leads. */
export interface Runnable {
  /** The reasons why `/readyz` should fail. */
  readonly problems: string[];
  /** The first of the problems that is an error, and not just a list that is on its way. */
  readonly failure?: string;
  /** Runs until aborted. */
  run(signal: AbortSignal): Promise<void>;
  /** Tries watching these namespaces, and returns the errors. Nothing is changed. */
  probe?(namespaces: readonly string[]): Promise<string[]>;
  /** Called when the settings have changed, which may be before `run`. */
  reconfigure?(): void;
  /** Starts no more passes, and waits for those under way. */
  drain(): Promise<void>;
}
