// The configuration that a cluster of Apache's operator really runs with. That operator's own defaults are in no
// resource, so only the cluster's ConfigMap shows them.
import { parseDocument } from 'yaml';
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import { SLOTS_KEY } from '../../../engines/flink/model/own-properties.ts';
import {
  AVAILABILITY_KEY,
  BACKEND_KEY,
  CHECKPOINTS_KEY,
  namesOf,
} from '../../../engines/flink/model/property-names.ts';
import { FLAT_FILE, YAML_FILE } from '../../../engines/flink/render/config-files.ts';
import { parseSiteDefaults } from '../read-site-defaults.ts';

type Files = Record<string, string | undefined>;

/** Matches `key: value` for what Apache's operator and Flink's client derive from a spec, or set by themselves. */
const DERIVED = [
  /^\$?internal\.|^kubernetes\.internal\./,
  /^kubernetes\.(cluster-id|namespace|service-account|container\.image(\.ref|\.pull-policy)?):/,
  /^kubernetes\.jobmanager\.(replicas|owner\.reference):/,
  /^kubernetes\.(job|task)manager\.(cpu(\.amount)?|(cpu|memory)\.limit-factor):/,
  /^kubernetes\.pod-template-file\.(job|task)manager:/,
  /^kubernetes\.jobmanager\.annotations(\.flinkdeployment\.|: \W*flinkdeployment\.[^,]*$)/,
  /^kubernetes\.rest-service\.exposed\.type: ClusterIP$/,
  /^(job|task)manager\.memory\.process\.size:/,
  /^(jobmanager\.rpc\.address|taskmanager\.rpc\.port|blob\.server\.port|rest\.bind-port):/,
  /^high-availability\.(cluster-id|jobmanager\.port):|^job-result-store\.(storage-path|delete-on-commit):/,
  /^pipeline\.(name|jars|classpaths|jobvertex-parallelism-overrides)\b|^parallelism\.default:/,
  /^execution\.(target|shutdown-on-application-finish|submit-failed-job-on-application-error):/,
  /^execution\.(savepoint|state-recovery)\.(path|ignore-unclaimed-state):/,
  /^execution\.checkpointing\.(interval: 5 min|externalized-checkpoint-retention: RETAIN_ON_CANCELLATION)$/,
  /^web\.cancel\.enable: false$/,
  // The defaults of that operator's chart, which are Spillway's too.
  /^taskmanager\.numberOfTaskSlots: 1$/,
  /^env\.java\.(default-)?opts\.all:( --add-(exports|opens)=\S+)+$/,
];

/** With another value of one of these, Spillway would misjudge the running job's size or where its state is. */
const DECISIVE = new Set([SLOTS_KEY, AVAILABILITY_KEY, BACKEND_KEY, CHECKPOINTS_KEY].flatMap(namesOf));

export const valueIn = (properties: Properties, key: string): string | undefined =>
  namesOf(key)
    .map((name) => properties[name])
    .find((value) => value !== undefined);

const readConfiguration = (files: Files): Properties => parseSiteDefaults(files).flinkConfiguration;

/** What a launch has that its spec and the present defaults, which together are `explained`, would not give it. */
export function unexplainedIn(files: Files, explained: Properties): Properties {
  const isUnexplained = ([key, value]: [string, string]): boolean => {
    const known = valueIn(explained, key);
    if (known !== undefined) return DECISIVE.has(key) && known.trim().toLowerCase() !== value.toLowerCase();
    return !DERIVED.some((pattern) => pattern.test(`${key}: ${value}`));
  };
  // An adoption that was cut short may have barred the restart already.
  const running = readConfiguration({ ...files, ...withRestartBarred(files, false) });
  return Object.fromEntries(Object.entries(running).filter(isUnexplained));
}

const OPTIONS_KEY = 'env.java.opts.jobmanager';
/** Java takes this word for the main class, and fails with it in the message. */
const BAR = 'SpillwayWillRelaunchThisJobFromItsNewestState';

/**
 * The configuration file with, or again without, an option that keeps a JobManager from starting. With no high
 * availability, a second one would run the job from where the first began. A running one has read the file already.
 */
export function withRestartBarred(files: Files, isBarred: boolean): Record<string, string> {
  const present = readConfiguration(files)[OPTIONS_KEY] ?? '';
  if (present.includes(BAR) === isBarred) return {};
  const options = (isBarred ? `${BAR} ${present}` : present.replace(BAR, '')).trim();
  const { [FLAT_FILE]: flat, [YAML_FILE]: nested = '' } = files;
  if (flat !== undefined) {
    const others = flat.split('\n').filter((line) => line && !line.startsWith(`${OPTIONS_KEY}:`));
    return { [FLAT_FILE]: [...others, ...(options ? [`${OPTIONS_KEY}: ${options}`] : []), ''].join('\n') };
  }
  const document = parseDocument(nested);
  const path = document.hasIn(OPTIONS_KEY.split('.')) ? OPTIONS_KEY.split('.') : [OPTIONS_KEY];
  if (options) document.setIn(path, options);
  else document.deleteIn(path);
  return { [YAML_FILE]: document.toString({ lineWidth: 0 }) };
}
