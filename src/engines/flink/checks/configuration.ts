// The rules about Flink's version, the user's properties, and the files in Flink's configuration directory.
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import type { Finding } from '../../../schema/finding.ts';
import { hasPassword } from '../../../schema/secrets/secret-patterns.ts';
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import type { ParsedCluster } from '../cluster/adapter.ts';
import { firstRenderInput } from '../cluster/first-launch.ts';
import { COMPONENTS, type ClusterModel } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import { resolveProperties, SLOTS_KEY } from '../model/own-properties.ts';
import { savepointFormatOf } from '../model/properties.ts';
import {
  CHANGELOG_KEY,
  CHECKPOINTS_KEY,
  nameIn,
  namesIn,
  namesOf,
  RESTORE_PATH_KEY,
  TRANSLATED_KEYS,
} from '../model/property-names.ts';
import { isAtLeast, NEWEST_TESTED, parseVersion } from '../model/version.ts';
import { JAR_START_FILE } from '../render/application-jar.ts';
import { EXPANSION_FILE } from '../render/config-expansion.ts';
import {
  fitsFlatFile,
  FLAT_FILE,
  readsYamlFile,
  UNFIT_FOR_FLAT_FILE,
  YAML_FILE,
} from '../render/config-files.ts';
import { fixedProperties, userProperties } from '../render/config.ts';
import { templateFile } from '../render/native.ts';
import { SCRIPTS } from '../render/scripts.ts';
import { PASSWORD_IN_LOCATION } from './lifecycle.ts';

/** Spillway's values for these keys build on the user's, so the user's are not ignored. */
const EXTENDED = /^(kubernetes\.(\w+\.labels|entry\.path)|high-availability\.(cluster-id|storageDir))$/;
const OUR_FILES = [
  FLAT_FILE,
  YAML_FILE,
  EXPANSION_FILE,
  JAR_START_FILE,
  ...Object.keys(SCRIPTS),
  ...COMPONENTS.map(templateFile),
];

export const isPropertyKey = (key: string): boolean => /^[^\s#:\p{Cc}]+$/u.test(key);
export const UNFIT_KEY = 'a key cannot be empty, or hold spaces, line breaks, ":" or "#"';

export function* checkVersion({ version, statedVersion, fields }: ClusterModel): Generator<Finding> {
  const path = statedVersion ? fields.version : fields.image;
  const release = `Flink ${version.major}.${version.minor}`;
  const newest = `${NEWEST_TESTED.major}.${NEWEST_TESTED.minor}`;
  const stateIt = `set ${fieldName(fields.version)}`;
  const ifGuessed =
    version.source === 'guessed' ? `${stateIt} if the tag is not the Flink version` : undefined;
  if (statedVersion && !parseVersion(statedVersion)) {
    yield invalid(path, 'this is not a Flink version; write it like "1.20" or "2.1.0"');
  } else if (version.source === 'unknown') {
    yield warning(path, `the tag names no Flink version, so 1.20 or later is assumed; ${stateIt}`);
  } else if (!isAtLeast(version, 1, 15)) {
    yield warning(
      path,
      `${release} runs, but state is only guaranteed from 1.15; ${ifGuessed ?? 'upgrade Flink'}`,
    );
  } else if (!isAtLeast(NEWEST_TESTED, version.major, version.minor)) {
    const remedy = ifGuessed ?? `use Flink ${newest}, or a later Spillway`;
    yield warning(path, `${release} runs, but state is only tested up to ${newest}; ${remedy}`);
  }
}

/** The end of the message about a key whose value Spillway fixes. */
function explainFixedKey({ jobManager }: ClusterModel, key: string): string {
  if (key.endsWith('.port')) return `; use ${fieldName(jobManager.fields.flinkPorts)}`;
  return namesOf(key).includes(CHANGELOG_KEY)
    ? ', since the changelog backend fails every checkpoint once the job has been restored; use incremental checkpoints'
    : '';
}

/** Flink cannot parse a checkpoint directory with a malformed scheme, and fails each job as it starts. */
function* checkScheme(model: ClusterModel): Generator<Finding> {
  for (const key of namesOf(CHECKPOINTS_KEY)) {
    const { value = '', path = [], isOpen } = resolveProperties(model).properties.get(key) ?? {};
    if (!isOpen && /^(?![a-z][a-z\d+.-]*:)[^/:]*:\/\//i.test(value.trim()))
      yield invalid(path, 'what comes before "://" is not a scheme; write it like s3://bucket/checkpoints');
  }
}

/** A native JobManager reads its job's arguments from the configuration file. */
function* checkNativeArguments({ deployment, version, job, fields }: ClusterModel): Generator<Finding> {
  if (deployment !== 'native' || readsYamlFile(version)) return;
  for (const [i, arg] of (job?.args ?? []).entries())
    if (!fitsFlatFile(arg)) yield invalid([...fields.args, i], UNFIT_FOR_FLAT_FILE);
}

export function* checkProperties(cluster: ParsedCluster): Generator<Finding> {
  const { model } = cluster;
  const { version, fields, job } = model;
  const { properties } = resolveProperties(model);
  const fixed = properties.size > 0 ? fixedProperties(firstRenderInput(cluster, DEFAULT_SETTINGS)) : {};
  for (const [key, value] of Object.entries(userProperties(model))) {
    const path = properties.get(key)?.path ?? [];
    const fixedKey = namesOf(key).find((name) => Object.hasOwn(fixed, name));
    const known = nameIn(version, key);
    if (!isPropertyKey(key)) {
      yield invalid(path, UNFIT_KEY);
    } else if (!readsYamlFile(version) && !fitsFlatFile(value)) {
      yield invalid(path, UNFIT_FOR_FLAT_FILE);
    } else if (fixedKey && fixed[fixedKey] !== value && !EXTENDED.test(key)) {
      yield unused(path, `Spillway sets this to ${fixed[fixedKey]}${explainFixedKey(model, key)}`);
    } else if (!namesIn(version, key).includes(key) && !TRANSLATED_KEYS.includes(key)) {
      yield unused(path, `Flink ${version.major}.${version.minor} does not know this key; write ${known}`);
    } else if (namesOf(key).includes(RESTORE_PATH_KEY)) {
      const field = job
        ? fieldName(fields.fromSavepoint)
        : `a ${fields.phrases.sessionJobKind}'s ${fields.fromSavepoint.at(-1)}`;
      yield warning(
        path,
        `any job that has no state of its own starts from this path; use ${field}, which acts once`,
      );
    } else if (/^(execution\.checkpointing|state)\..*dir$/.test(key) && hasPassword(value)) {
      yield invalid(path, PASSWORD_IN_LOCATION);
    } else if (key === SLOTS_KEY && !/^[1-9]\d{0,5}$/.test(value)) {
      yield invalid(path, 'it must be a whole number, at least 1');
    } else if (key === '$internal.pipeline.job-id' && job) {
      yield unused(path, `every launch gets a job id of its own; read it from ${fields.phrases.jobId}`);
    }
  }
  if (job?.policy.savepointFormatType === 'CANONICAL' && savepointFormatOf({}, model))
    yield warning(fields.savepointFormat, 'ForSt fails every canonical savepoint; remove the field');
  yield* checkNativeArguments(model);
  yield* checkScheme(model);
  yield* checkLogConfig(model);
}

function* checkLogConfig({ logConfig = {}, fields }: ClusterModel): Generator<Finding> {
  const message = `Spillway writes this file; put Flink's settings in ${fieldName(fields.properties)}`;
  for (const name of Object.keys(logConfig))
    if (OUR_FILES.includes(name)) yield invalid([...fields.logConfig, name], message);
}
