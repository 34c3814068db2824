// Divides one workload's details into sections, which the terminal and the browser both draw.
import type {
  Attempt,
  Job,
  KafkaNodeSummary,
  MoveSummary,
  Survival,
  PlacementSummary,
  ProtectionSummary,
  WorkloadSummary,
} from '../contracts/report.ts';
import { ago, checkpointPhrase, duration, fraction, replicaNoun, type Phrase, type Tone } from './format.ts';

export interface Section {
  title: string;
  progress?: { done: number; total: number; label: string };
  facts?: [label: string, value: Phrase][];
  table?: { columns: string[]; rows: Phrase[][] };
}

type Given = Phrase | string | undefined;

const phrase = (given: Given): Phrase => (typeof given === 'object' ? given : { text: given ?? '' });
const code = (text: string | undefined): Phrase => ({ text: text ?? '', isCode: true });

/** Leaves out what has no value. */
function facts(all: Record<string, Given>): Section['facts'] {
  return Object.entries(all)
    .map(([label, given]): [string, Phrase] => [label, phrase(given)])
    .filter(([, { text }]) => text !== '');
}

function table(columns: string[], rows: Given[][]): Section['table'] {
  const isUsed = (_: unknown, index: number): boolean => rows.some((row) => phrase(row[index]).text !== '');
  return { columns: columns.filter(isUsed), rows: rows.map((row) => row.map(phrase).filter(isUsed)) };
}

/** A hub keeps a member's last status after it has lost contact, so the text says that it may be old. */
function asReported(text: string, { placement = [] }: WorkloadSummary): string {
  return placement.some(({ state }) => state === 'Unknown') ? `${text}, when last heard of` : text;
}

function overview(workload: WorkloadSummary): Section {
  const { cluster, image, replicas, topic, placement } = workload;
  const size = (count: number | undefined): Given =>
    count === -1 ? "the brokers' default" : count?.toString();
  const noun = replicaNoun(workload);
  return {
    title: 'Overview',
    facts: facts({
      [placement?.length === 1 ? 'Member' : 'Members']: placement && placementPhrase(placement),
      Cluster: cluster,
      Image: code(image),
      [noun.charAt(0).toUpperCase() + noun.slice(1)]:
        replicas && asReported(`${fraction(replicas)} ready`, workload),
      Topic: code(topic?.name),
      Partitions: size(topic?.partitions),
      Replication: size(topic?.replicationFactor),
    }),
  };
}

/** A healthy copy needs no more words than its member's name. */
function placementPhrase(placement: PlacementSummary[]): Phrase {
  const text = placement.map(({ member, state }) =>
    state === 'Healthy' ? member : `${member} (${state.toLowerCase()})`,
  );
  return { text: text.join(', ') || 'none' };
}

const ANSWER_TONES: Partial<Record<Survival['answer'], Tone>> = {
  partly: 'busy',
  no: 'bad',
  unknown: 'quiet',
};

function protectionSection({ upgrade, crash, lostCluster, advice }: ProtectionSummary): Section {
  const said = ({ answer, message }: Survival): Phrase => ({
    text: `${answer.charAt(0).toUpperCase()}${answer.slice(1)}. ${message}`,
    tone: ANSWER_TONES[answer],
  });
  return {
    title: 'What its state survives',
    facts: facts({
      Upgrade: said(upgrade),
      Crash: said(crash),
      'Lost cluster': said(lostCluster),
      'To do': advice,
    }),
  };
}

function moveSection(move: MoveSummary, now: number): Section {
  const noun = move.type === 'Failover' ? 'failover' : 'move';
  const isDone = move.stage === 'Done';
  return {
    title: isDone ? `Last ${noun}` : `A ${noun} is under way`,
    facts: facts({
      Route: `${move.from} → ${move.to}`,
      Cause: move.message,
      Began: ago(move.startTime, now),
      Stage: isDone ? undefined : { text: move.stage, tone: 'busy' },
      'Waiting for': move.waitingFor,
      Took: move.stages.map(({ name, seconds }) => `${name} ${duration(seconds)}`).join(', '),
      'Resumed from': code(move.restorePoint),
    }),
  };
}

function jobSections(job: Job, workload: WorkloadSummary, now: number): Section[] {
  const { checkpoint, savepoints } = job;
  const interval = checkpoint?.intervalSeconds;
  return [
    {
      title: 'Job',
      facts: facts({
        State: asReported(job.state, workload),
        Id: code(job.id),
        Started: ago(job.startTime, now),
        Restarts: job.restarts > 0 ? String(job.restarts) : undefined,
        'Restored from': code(job.restoredFrom),
      }),
    },
    {
      title: 'Checkpoints',
      facts: facts({
        Last: checkpointPhrase(checkpoint),
        [checkpoint?.state === 'Unknown' ? 'Why' : 'Since then']: checkpoint?.message,
        Number: checkpoint?.id?.toString(),
        Interval: interval === undefined ? undefined : interval < 120 ? `${interval}s` : duration(interval),
        Path: code(checkpoint?.path),
      }),
    },
    {
      title: 'Savepoints',
      table: table(
        ['Taken', 'For', 'Path'],
        savepoints.map(({ time, reason, path }) => [ago(time, now), reason, code(path)]),
      ),
    },
  ];
}

function nodeSection(nodes: KafkaNodeSummary[], roll: WorkloadSummary['roll']): Section {
  const either = (fact: boolean | undefined, yes: string, no: string): Given =>
    fact === undefined ? undefined : fact ? { text: yes, tone: 'good' } : { text: no, tone: 'busy' };
  return {
    title: 'Brokers',
    progress: roll && { ...roll, label: `${roll.done} of ${roll.total} restarted with the new spec` },
    table: table(
      ['Id', 'Roles', 'Version', 'Pod', 'Spec'],
      nodes.map(({ id, roles, version, ready, upToDate }) => [
        String(id),
        roles.join(', ') || { text: 'leaving', tone: 'busy' },
        version,
        either(ready, 'Ready', 'NotReady'),
        either(upToDate, 'Current', 'Pending'),
      ]),
    ),
  };
}

function attemptSection(attempts: Attempt[], now: number): Section {
  return {
    title: 'Attempts',
    table: table(
      ['Id', 'State', 'Began', 'Ran for', 'Message'],
      attempts.map(({ id, state, message, startTime, endTime }) => [
        String(id),
        { text: state, tone: state === 'Succeeded' ? 'good' : endTime ? 'bad' : undefined },
        ago(startTime, now),
        startTime && duration(((endTime ? Date.parse(endTime) : now) - Date.parse(startTime)) / 1000),
        message,
      ]),
    ),
  };
}

export function sectionsOf(workload: WorkloadSummary, now: number): Section[] {
  const { notes = [], protection, move, job, nodes = [], roll, attempts = [] } = workload;
  const sections: Section[] = [
    {
      title: 'Notes',
      facts: notes.map(({ type, reason, message }) => [
        type === 'FailoverReady' ? reason : type,
        { text: message },
      ]),
    },
    overview(workload),
    ...(protection ? [protectionSection(protection)] : []),
    ...(job ? jobSections(job, workload, now) : []),
    ...(move ? [moveSection(move, now)] : []),
    nodeSection(nodes, roll),
    attemptSection(attempts, now),
  ];
  return sections.filter((section) => section.facts?.length || section.table?.rows.length);
}
