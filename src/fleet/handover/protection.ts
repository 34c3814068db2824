// What a policy makes of a job's protection. A member knows whether the state outlives its cluster, and only
// the hub knows whether the job would then be started elsewhere.
import { describeFinding, type Finding } from '../../schema/finding.ts';
import type { Protection } from '../../schema/protection.ts';

interface Failover {
  /** The policy has `failover.cluster`. */
  isInPolicy: boolean;
  /** What in the spec rules failover out. */
  fencingFindings: Finding[];
  /** The status of the FailoverReady condition, if there is one. That condition explains its own problems. */
  failoverReady?: string;
}

export const describeSetAside = (settings: string[]): string =>
  `For failover, the hub sets aside ${settings.join(' and ')}`;

function remedyFor({ isInPolicy, fencingFindings, failoverReady }: Failover): string | undefined {
  const fixes = failoverReady === 'False' ? [] : fencingFindings.map(describeFinding);
  const steps = [...(isInPolicy ? [] : ['add failover.cluster to the policy']), ...fixes];
  const own = steps.length > 0 ? [`For failover: ${steps.join('. Also ')}.`] : [];
  return (
    [...own, ...(failoverReady === 'False' ? ['See the FailoverReady condition.'] : [])].join(' ') ||
    undefined
  );
}

export function underPolicy(protection: Protection, failover: Failover): Protection {
  const { lostCluster, advice } = protection;
  // Failover has nothing to start from until the job's own advice is followed.
  if (lostCluster.answer === 'no') return protection;
  const remedy = remedyFor(failover);
  if (remedy)
    return {
      ...protection,
      lostCluster: { answer: 'partly', message: 'The hub does not start the job in another member.' },
      advice: advice ? `${advice} ${remedy}` : remedy,
    };
  const message = 'The hub starts the job in another member, from its last checkpoint.';
  return lostCluster.answer === 'yes'
    ? { ...protection, lostCluster: { answer: 'yes', message } }
    : protection;
}
