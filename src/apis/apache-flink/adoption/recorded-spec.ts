// The specs that Apache's operator keeps in `status.reconciliationStatus`. They are Java objects written out, with
// nulls and defaults, so a spec that nobody has edited does not read as the user wrote it.
import { sameJson } from '../../../schema/json.ts';
import { isRecord } from '../../../schema/object.ts';
import { flattenConfiguration, type ConfiguredSpec } from '../configuration.ts';
import type { JobSpec } from '../job-fields.ts';
import { specIn } from '../status/reconciliation.ts';
import type { SessionJobStatus } from '../status/schema.ts';

/** What both kinds' specs have. */
export interface SharedSpec extends ConfiguredSpec {
  job?: JobSpec;
}

/** By path, the values that mean the same as none. */
const DEFAULTS = new Map([
  ['.mode', 'native'],
  ['.job.parallelism', '0'],
  ['.jobManager.replicas', '1'],
  // Older releases fill these in.
  ['.jobManager.resource.cpu', '1'],
  ['.taskManager.resource.cpu', '1'],
]);

/** Members of a pod template that neither operator reads. Older releases of Apache's add the first two. */
const UNREAD = /podTemplate\.(apiVersion|kind|status)$/;

/** A form in which two ways of writing one value are equal. */
function plain(value: unknown, path: string): unknown {
  if (value === null || value === undefined || UNREAD.test(path)) return undefined;
  if (typeof value !== 'object') {
    const text = `${value as string}`;
    return text === DEFAULTS.get(path) ? undefined : text;
  }
  const members = Object.entries(value)
    .map(([key, member]) => [key, plain(member, `${path}.${key}`)])
    .filter(([, member]) => member !== undefined);
  return members.length > 0 ? Object.fromEntries(members) : undefined;
}

function restate(recorded: unknown, written: unknown, path: string): unknown {
  if (sameJson(plain(recorded, path), plain(written, path))) return written;
  if (!isRecord(recorded)) return recorded ?? undefined;
  const other = isRecord(written) ? written : {};
  const members = Object.keys({ ...recorded, ...other })
    .map((key) => [key, restate(recorded[key], other[key], `${path}.${key}`)])
    .filter(([, member]) => member !== undefined);
  return Object.fromEntries(members);
}

/** The recorded spec, in the words of the user's wherever the two mean the same. Its configuration is flat. */
export function inWordsOf<Spec extends SharedSpec>(written: Spec, recorded: Spec): Spec {
  const [was, is] = [recorded, written].map((spec) => ({
    ...spec,
    flinkConfiguration: flattenConfiguration(spec.flinkConfiguration ?? {}),
  }));
  return restate(was, is, '') as Spec;
}

export interface RecordedSpecs<Spec> {
  /** The last one that the operator acted on. Its nonces are used, and its job says how that was last stopped. */
  last?: Spec;
  /** The one that runs, which after a rollback is an earlier one. */
  running?: Spec;
}

export function recordedSpecsIn<Spec extends SharedSpec>(status: SessionJobStatus = {}): RecordedSpecs<Spec> {
  const { state, lastReconciledSpec, lastStableSpec } = status.reconciliationStatus ?? {};
  const [last, stable] = [lastReconciledSpec, lastStableSpec].map((text) => specIn(text) as Spec | undefined);
  return { last, running: state === 'ROLLED_BACK' ? stable : last };
}
