// The keys of `spec.flinkConfiguration` that are meant for the operator. The table has every one that Spillway acts
// on, and the manual's list is made from it.
import { Cron } from 'croner';
import type { Properties } from '../../engines/flink/model/cluster.ts';
import type { Schedule } from '../../engines/flink/model/job.ts';
import { parseFlinkDuration } from '../../engines/flink/model/properties.ts';
import type { Finding } from '../../schema/finding.ts';
import { unused } from '../../schema/spec-findings.ts';
import { flattenConfiguration, isOperatorSetting, type ConfiguredSpec } from './configuration.ts';

export const OPERATOR_PREFIX = 'kubernetes.operator.';

interface ValueType<Value> {
  /** Follows "it must be". */
  form: string;
  /** Undefined for a text that is not of this type. */
  parse(text: string): Value | undefined;
}

function parseCron(text: string): Schedule | undefined {
  // The library takes a text with a colon for one date.
  if (text.includes(':')) return undefined;
  try {
    const cron = new Cron(text, {
      mode: '6-or-7-parts',
      alternativeWeekdays: true,
      sloppyRanges: true,
      utcOffset: 0,
    });
    return (lastMs) => cron.nextRun(new Date(lastMs))?.getTime() ?? Infinity;
  } catch {
    return undefined;
  }
}

const TEXT: ValueType<string> = { form: 'text', parse: (text) => text };
const DURATION: ValueType<number> = { form: 'a duration, such as 10 min', parse: parseFlinkDuration };
const COUNT: ValueType<number> = {
  form: 'a whole number',
  parse: (text) => (/^\d{1,9}$/.test(text) ? Number(text) : undefined),
};
const FLAG: ValueType<boolean> = {
  form: 'true or false',
  parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
};
const SCHEDULE: ValueType<Schedule | false> = {
  form: 'a duration, such as 6 h, or a Quartz cron expression, such as 0 0 3 * * ?',
  parse(text) {
    const everyMs = parseFlinkDuration(text || '0');
    return everyMs === undefined ? parseCron(text) : everyMs > 0 && ((lastMs) => lastMs + everyMs);
  },
};
const oneOf = <const Word extends string>(...words: Word[]): ValueType<Word> => ({
  form: words.join(' or '),
  parse: (text) => words.find((word) => word === text.toUpperCase()),
});

interface OperatorKey<Value> {
  type: ValueType<Value>;
  /** The default, as a user would write it. */
  usual?: string;
  meaning: string;
  /** A FlinkSessionJob has no pods, so the key does nothing there. */
  isOfPods?: true;
}

export const OPERATOR_KEYS = {
  'periodic.savepoint.interval': {
    type: SCHEDULE,
    meaning: 'Takes savepoints at this interval, or by a Quartz cron expression in UTC. 0 takes none.',
  },
  'periodic.checkpoint.interval': {
    type: SCHEDULE,
    meaning: "The same for checkpoints, beside Flink's own. It needs Flink 1.17.",
  },
  'checkpoint.type': {
    type: oneOf('FULL', 'INCREMENTAL'),
    usual: 'FULL',
    meaning:
      "The type of the checkpoints that are asked for. INCREMENTAL takes them as the job's own are taken.",
  },
  'savepoint.format.type': {
    type: oneOf('CANONICAL', 'NATIVE'),
    meaning: 'The format of savepoints. If absent CANONICAL, or NATIVE with ForSt.',
  },
  'savepoint.cleanup.enabled': {
    type: FLAG,
    usual: 'true',
    meaning: 'Whether the next three keys apply. If not, the history lists the last ten.',
  },
  'savepoint.history.max.count': {
    type: COUNT,
    usual: '10',
    meaning: 'How many savepoints the history lists, up to 100.',
  },
  'savepoint.history.max.age': {
    type: DURATION,
    usual: '1 d',
    meaning: 'Older ones leave it, but for the newest and those that you asked for.',
  },
  'savepoint.dispose-on-delete': {
    type: FLAG,
    usual: 'false',
    meaning:
      "Whether a periodic or an upgrade's savepoint is deleted as it leaves. One that is in use never leaves.",
  },
  'snapshot.resource.enabled': {
    type: FLAG,
    usual: 'true',
    meaning: "Whether the job's savepoints are shown as FlinkStateSnapshots.",
  },
  'job.savepoint-on-deletion': {
    type: FLAG,
    meaning: 'Whether a deleted job stops with a savepoint. If absent, it does unless it is stateless.',
  },
  'job.drain-on-savepoint-deletion': {
    type: FLAG,
    usual: 'false',
    meaning:
      'With the key above set to true, fires all timers before that savepoint. An upgrade never drains.',
  },
  'job.upgrade.last-state.max.allowed.checkpoint.age': {
    type: DURATION,
    meaning: 'A last-state upgrade of a running job takes a savepoint if its newest checkpoint is older.',
  },
  'job.upgrade.last-state-fallback.enabled': {
    type: FLAG,
    usual: 'true',
    meaning: 'Whether a savepoint upgrade may go on from a checkpoint, if the job gives no savepoint.',
  },
  'job.restart.failed': {
    type: FLAG,
    usual: 'false',
    meaning: 'Whether a job that Flink has given up on is launched again, from its newest state.',
  },
  'deployment.rollback.enabled': {
    type: FLAG,
    usual: 'false',
    meaning: 'Whether an upgrade that fails is rolled back. It needs no high availability.',
  },
  'deployment.readiness.timeout': {
    type: DURATION,
    usual: '5 min',
    meaning: 'How long that upgrade has to become healthy.',
  },
  'cluster.health-check.enabled': {
    type: FLAG,
    usual: 'false',
    meaning:
      'Whether an application is launched again from its newest state, when it fails one of the next tests.',
    isOfPods: true,
  },
  'cluster.health-check.restarts.threshold': {
    type: COUNT,
    usual: '64',
    meaning: 'The most restarts of its tasks within one window.',
    isOfPods: true,
  },
  'cluster.health-check.restarts.window': {
    type: DURATION,
    usual: '2 min',
    meaning: 'That window.',
    isOfPods: true,
  },
  'cluster.health-check.checkpoint-progress.enabled': {
    type: FLAG,
    usual: 'true',
    meaning: 'Whether it must complete checkpoints.',
    isOfPods: true,
  },
  'cluster.health-check.checkpoint-progress.window': {
    type: DURATION,
    meaning:
      'For how long it may complete none. At least the longer of their interval and timeout, times two more than their tolerable failures.',
    isOfPods: true,
  },
  'jm-deployment.shutdown-ttl': {
    type: DURATION,
    usual: '1 d',
    meaning: "How long an application's pods stay once its job has ended.",
    isOfPods: true,
  },
  'jm-deployment.startup.probe.enabled': {
    type: FLAG,
    usual: 'true',
    meaning: 'Whether the JobManager gets a startup probe.',
    isOfPods: true,
  },
  'pod-template.merge-arrays-by-name': {
    type: FLAG,
    usual: 'false',
    meaning: 'Whether lists in pod templates are merged by name, and not by position.',
    isOfPods: true,
  },
  'user.artifacts.http.header': {
    type: TEXT,
    meaning: "Headers for the download of a session job's jar, as name:value,name:value.",
  },
  'session.deletion.block-on-session-jobs': {
    type: FLAG,
    usual: 'true',
    meaning: "Whether a session cluster's deletion waits for its FlinkSessionJobs.",
    isOfPods: true,
  },
  'session.deletion.block-on-unmanaged-jobs': {
    type: FLAG,
    usual: 'true',
    meaning: 'Whether it waits for any other job that runs there.',
    isOfPods: true,
  },
  'session.block-on-unmanaged-jobs': {
    type: FLAG,
    meaning: 'The earlier name of the key above.',
    isOfPods: true,
  },
} satisfies Record<string, OperatorKey<unknown>>;

type Keys = typeof OPERATOR_KEYS;

/** By the keys' names, less their prefix. */
export type OperatorSettings = {
  [Name in keyof Keys]: Keys[Name] extends { usual: string }
    ? NonNullable<ReturnType<Keys[Name]['type']['parse']>>
    : ReturnType<Keys[Name]['type']['parse']>;
};

const KEYS = new Map<string, OperatorKey<unknown>>(Object.entries(OPERATOR_KEYS));

/** A value that cannot be read counts as absent, and `checkOperatorKeys` reports it. */
export function readOperatorKeys(configuration: Properties): OperatorSettings {
  const entries = [...KEYS].map(([name, { type, usual }]) => {
    const [written, otherwise] = [configuration[OPERATOR_PREFIX + name], usual].map((text) =>
      text === undefined ? undefined : type.parse(text.trim()),
    );
    return [name, written ?? otherwise];
  });
  return Object.fromEntries(entries) as OperatorSettings;
}

function whyUnused(key: string, text: string, hasPods: boolean): string | undefined {
  if (key.includes('job.autoscaler.')) return 'there is no autoscaler; remove it';
  // Flink also reads a map from the keys under its own.
  const name = key.slice(OPERATOR_PREFIX.length).replace(/^(user\.artifacts\.http\.header)\..*/, '$1');
  const { type, isOfPods } = KEYS.get(name) ?? {};
  if (!type) return 'Spillway has no such setting; remove it';
  if (isOfPods && !hasPods) return 'it applies only to a FlinkDeployment; remove it';
  return type.parse(text.trim()) === undefined ? `it must be ${type.form}; correct it` : undefined;
}

/** Reports those that the resource itself sets, and that nothing acts on. A session job has no pods. */
export function* checkOperatorKeys(
  { flinkConfiguration }: ConfiguredSpec,
  hasPods = true,
): Generator<Finding> {
  for (const [key, text] of Object.entries(flattenConfiguration(flinkConfiguration))) {
    const message = isOperatorSetting(key) && whyUnused(key, text, hasPods);
    if (message) yield unused(['flinkConfiguration', key], message);
  }
}
