type JarReason =
  | 'JarUnauthorized'
  | 'JarNotFound'
  | 'JarCorrupt'
  | 'JarTooLarge'
  | 'JarHostRefused'
  | 'JarUnreachable'
  | 'JarInvalid';

/** Why a jar could not be had. The message goes into status: it is the same on every try, and holds no secret. */
export class JarProblem extends Error {
  readonly reason: JarReason;
  /** For the log only, as it may change between tries: an error code, or a host that a server named. */
  readonly detail: string | undefined;

  constructor(reason: JarReason, message: string, detail?: string) {
    super(message);
    this.reason = reason;
    this.detail = detail;
  }
}

/** The jar cannot be had just yet, and nothing is known to be wrong with it. */
export class JarPending extends JarProblem {
  constructor(message: string) {
    super('JarUnreachable', message);
  }
}
