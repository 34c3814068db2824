// Fills a spec's defaults and checks it, once for every kind, on the way into a reconciler.
import type { CommonStatus } from '../../schema/conditions.ts';
import { withDefaults } from '../../schema/defaults.ts';
import type { Finding } from '../../schema/finding.ts';
import { digest } from '../../schema/json.ts';
import { keyOf, type KubeObject } from '../../schema/object.ts';
import { ConditionError } from '../status/condition-error.ts';
import type { EventInput } from '../status/events.ts';
import { specErrorIn, type ManagedObject } from '../status/status.ts';
import type { ReconcileContext, Reconciler, ReconcileResult } from './reconciler.ts';

export type FullResult = ReconcileResult<CommonStatus> & { findings: Finding[]; events: EventInput[] };

/** Keeps each object's findings until it is edited. A SparkApplication gets a pass for every change of an executor. */
export class FindingsCache {
  readonly #entries = new Map<string, { version: string; findings: Finding[] }>();

  get({ metadata }: KubeObject, check: () => Finding[]): Finding[] {
    const { uid, generation, labels, annotations } = metadata;
    if (generation === undefined) return check();
    const version = digest([uid, generation, labels, annotations], 16);
    const known = this.#entries.get(keyOf(metadata));
    const findings = known?.version === version ? known.findings : check();
    this.#entries.set(keyOf(metadata), { version, findings });
    return findings;
  }

  forget(key: string): void {
    this.#entries.delete(key);
  }
}

export async function callReconciler<T extends ManagedObject>(
  reconciler: Reconciler<T>,
  stored: T & { spec?: unknown },
  ports: Omit<ReconcileContext, 'findings' | 'specError'>,
  cache = new FindingsCache(),
): Promise<FullResult> {
  const { definition } = reconciler;
  const object: T = { ...stored, spec: withDefaults(definition.schema.properties?.spec ?? {}, stored.spec) };
  let findings: Finding[] | undefined;
  const context: ReconcileContext = {
    ...ports,
    // Checked only on demand, so that a deletion which needs no spec never depends on the check.
    get findings() {
      return (findings ??= cache.get(object, () => definition.check(object)));
    },
    get specError() {
      return specErrorIn(this.findings);
    },
  };
  try {
    const result = await reconciler.reconcile(object, context);
    return { ...result, findings: result.findings ?? context.findings, events: result.events ?? [] };
  } catch (error) {
    // A spec that was stored under another CRD may be too malformed for a model. Its findings name the field.
    throw error instanceof TypeError && context.specError ? new ConditionError(context.specError) : error;
  }
}
