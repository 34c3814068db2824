import { hideSecrets } from '../../../api/secrets.ts';

export { hasPassword } from '../../../api/secrets.ts';

interface Secretive {
  flinkProperties?: Record<string, string>;
  envVars?: { name: string; value?: string }[];
  job?: { args?: string[] };
}

/** Hides what the spec holds under a sensitive name, and anything that looks like a credential. */
export function redact(spec: Secretive, text: string): string {
  return hideSecrets({ properties: spec.flinkProperties, env: spec.envVars, args: spec.job?.args }, text);
}
