export type FieldPath = readonly (string | number)[];

/** Something that a user should know about one field of a manifest. */
export interface Finding {
  /**
   * `invalid` and `refused` stop the spec from being acted on; a refused field is legal upstream, but
   * unsafe to skip. With `ignored` and `warning` the object runs.
   */
  severity: 'invalid' | 'refused' | 'ignored' | 'warning';
  path: FieldPath;
  /** The problem and its remedy. It never quotes a value that could be a secret. */
  message: string;
}

/** `path` starts at the top of the manifest. */
export const invalidAt = (path: FieldPath, message: string): Finding => ({
  severity: 'invalid',
  path,
  message,
});

export const warningAt = (path: FieldPath, message: string): Finding => ({
  severity: 'warning',
  path,
  message,
});

export function isBlocking({ severity }: Finding): boolean {
  return severity === 'invalid' || severity === 'refused';
}

/** `spec.jobManager.volumes[0].name`, or `spec.flinkProperties["rest.port"]`. */
export function formatPath(path: FieldPath): string {
  return path
    .map((step, index) => {
      if (typeof step === 'number' || !/^[A-Za-z_]\w*$/.test(step)) return `[${JSON.stringify(step)}]`;
      return index === 0 ? step : `.${step}`;
    })
    .join('');
}

export function describeFinding({ path, message }: Finding): string {
  return `${formatPath(path)}: ${message}`;
}
