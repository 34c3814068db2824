import { isRecord } from '../schema/object.ts';

/** The API server's refusal of a request. */
export class ApiError extends Error {
  readonly code: number;
  readonly reason: string;
  readonly retryAfterMs: number;

  /** `status` is the Status object of a reply or of a watch event. */
  constructor(code: number, status: unknown, retryAfterMs = 0) {
    const { message, reason } = isRecord(status) ? status : {};
    super(typeof message === 'string' ? message : `the API server answered ${code}`);
    this.code = code;
    this.reason = typeof reason === 'string' ? reason : '';
    this.retryAfterMs = retryAfterMs;
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  // A connection refused on every address of a host arrives with no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
