// The phrases that the terminal and the browser have in common.
import type { Checkpoint, Count, Health, MemberSummary, WorkloadSummary } from '../contracts/report.ts';

export type Tone = 'good' | 'busy' | 'bad' | 'quiet';

export interface Phrase {
  text: string;
  tone?: Tone;
  /** A path or an id, to be copied exactly. */
  isCode?: boolean;
}

export const HEALTH_TONES: Record<Health, Tone> = {
  Stalled: 'bad',
  Reconciling: 'busy',
  Unknown: 'quiet',
  Paused: 'quiet',
  Ready: 'good',
};

/** A hub calls a lost member Reconciling, as it keeps trying. To a person it is down. */
export const memberPhrase = ({ health }: MemberSummary): Phrase =>
  health === 'Ready' ? { text: 'Ready', tone: 'good' } : { text: 'NotReady', tone: 'bad' };

/** Formats a duration as kubectl does ages. */
export function duration(totalSeconds: number): string {
  const seconds = Math.max(0, Math.floor(totalSeconds));
  const [minutes, hours, days] = [60, 3600, 86_400].map((unit) => Math.floor(seconds / unit)) as [
    number,
    number,
    number,
  ];
  const rest = (count: number, unit: string): string => (count > 0 ? `${count}${unit}` : '');
  if (minutes < 2) return `${seconds}s`;
  if (minutes < 10) return `${minutes}m${rest(seconds % 60, 's')}`;
  if (hours < 3) return `${minutes}m`;
  if (hours < 8) return `${hours}h${rest(minutes % 60, 'm')}`;
  if (days < 2) return `${hours}h`;
  return days < 8 ? `${days}d${rest(hours % 24, 'h')}` : `${days}d`;
}

export function age(time: string | undefined, now: number): string {
  const ms = Date.parse(time ?? '');
  return Number.isNaN(ms) ? '' : duration((now - ms) / 1000);
}

export function ago(time: string | undefined, now: number): string {
  const text = age(time, now);
  return text && `${text} ago`;
}

export const fraction = (count: Count | undefined): string => (count ? `${count.ready}/${count.wanted}` : '');

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const referenceTo = ({ kind, name }: WorkloadSummary): string => `${kind.toLowerCase()}/${name}`;

export function checkpointPhrase(checkpoint: Checkpoint | undefined): Phrase {
  if (!checkpoint) return { text: '' };
  const { state, ageSeconds = 0, message } = checkpoint;
  switch (state) {
    case 'Completed':
      return { text: `${duration(ageSeconds)} ago`, tone: message ? 'busy' : undefined };
    case 'Overdue':
      return { text: `${duration(ageSeconds)} ago, overdue`, tone: 'bad' };
    case 'None':
      return message ? { text: 'failing', tone: 'bad' } : { text: 'none yet', tone: 'quiet' };
    case 'Disabled':
      return { text: 'off', tone: 'quiet' };
    case 'Unknown':
      return { text: 'unknown', tone: 'quiet' };
  }
}

/** Flink shows late checkpoints that status does not: the operator is waiting for one under way, or is down. */
export const isBehindOnCheckpoints = ({ job, reason }: WorkloadSummary): boolean =>
  checkpointPhrase(job?.checkpoint).tone === 'bad' && reason !== 'CheckpointsOverdue';

/** Whether a crash would lose the job's state, and an edit could prevent that. A batch job has none to lose. */
export const isUnprotected = ({ protection }: WorkloadSummary): boolean =>
  protection?.reason === 'Unprotected' && protection.advice !== undefined;

export const CHECKPOINT_ADVICE =
  "A failure now would repeat all work since the last one. Check the store, and look for back pressure in Flink's web UI.";

const isMoving = ({ move }: WorkloadSummary): boolean => move !== undefined && move.stage !== 'Done';

export function clustersCell(workload: WorkloadSummary): string {
  const { move, placement = [] } = workload;
  if (move && isMoving(workload)) return `${move.from} → ${move.to}`;
  const names = (isLeaving: boolean): string =>
    placement
      .filter(({ state }) => (state === 'Leaving') === isLeaving)
      .map(({ member }) => member)
      .join(',');
  return [names(true), names(false)].filter(Boolean).join(' → ');
}

export function isOn(workload: WorkloadSummary, member: string): boolean {
  const { move, placement = [] } = workload;
  const isInvolved = isMoving(workload) && (move?.from === member || move?.to === member);
  return isInvolved || placement.some((each) => each.member === member);
}

const REPLICA_NOUNS: Record<string, string> = {
  FlinkCluster: 'TaskManagers',
  'FlinkDeployment.flink.apache.org': 'TaskManagers',
  KafkaCluster: 'nodes',
  SparkCluster: 'workers',
};

export const replicaNoun = ({ kind }: WorkloadSummary): string => REPLICA_NOUNS[kind] ?? 'replicas';

/** The few words that say most about this kind. */
export function summaryCell(workload: WorkloadSummary): string {
  const { replicas, roll, topic, attempts, job, cluster, protection } = workload;
  return [
    replicas && `${fraction(replicas)} ${replicaNoun(workload)}`,
    roll && `rolled ${roll.done} of ${roll.total}`,
    topic && topic.partitions > 0 && plural(topic.partitions, 'partition'),
    attempts?.[0] && `attempt ${attempts[0].id}`,
    cluster && `on ${cluster}`,
    job && job.restarts > 0 && plural(job.restarts, 'restart'),
    isUnprotected(workload) && 'state unprotected',
    protection?.reason === 'PartlyProtected' && 'state partly protected',
  ]
    .filter(Boolean)
    .join(', ');
}
