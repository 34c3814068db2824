// Apache's autoscaler edits a spec only in its operator's memory. The parallelism that it has reached is kept in
// status at adoption, and given to later launches, which would otherwise shrink to the manifest's.
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import type { KubeObject } from '../../../schema/object.ts';

export const OVERRIDES_KEY = 'pipeline.jobvertex-parallelism-overrides';

interface Scaled {
  spec?: { job?: { autoscalerResetNonce?: number | bigint } };
  status?: { autoscaler?: { parallelismOverrides?: string; resetNonce?: string } };
}

export const isAutoscaled = (configuration: Properties): boolean =>
  /^true$/i.test(
    configuration['job.autoscaler.enabled'] ??
      configuration['kubernetes.operator.job.autoscaler.enabled'] ??
      '',
  );

/** As under Apache's operator, they last until the autoscaler is turned off or reset. */
export function inheritedOverrides(
  { spec, status }: KubeObject & Scaled,
  configuration: Properties,
): Properties {
  const { parallelismOverrides, resetNonce } = status?.autoscaler ?? {};
  const nonce = spec?.job?.autoscalerResetNonce?.toString() ?? resetNonce;
  return parallelismOverrides && nonce === resetNonce && isAutoscaled(configuration)
    ? { [OVERRIDES_KEY]: parallelismOverrides }
    : {};
}

/** A standalone cluster needs slots for its widest vertex. 0 if the configuration overrides none. */
export function widestOverrideIn({ [OVERRIDES_KEY]: overrides = '' }: Properties): number {
  return Math.max(
    0,
    ...[...overrides.matchAll(/:[\s'"]*(\d+)/g)].map(([, parallelism]) => Number(parallelism)),
  );
}
