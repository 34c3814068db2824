import type { Finding } from '../../../schema/finding.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { firstRenderInput } from '../cluster/first-launch.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { savepointFormatOf } from '../model/properties.ts';
import { resolveProperties } from '../model/own-properties.ts';
import {
  CHANGELOG_KEY,
  CHECKPOINTS_KEY,
  nameIn,
  namesIn,
  namesOf,
  RESTORE_PATH_KEY,
  TRANSLATED_KEYS,
} from '../model/property-names.ts';
import { EXPANSION_FILE } from '../render/config-expansion.ts';
import { hasPassword } from '../../../schema/secrets/secrets.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { isAtLeast, NEWEST_TESTED, parseVersion, type FlinkVersion } from '../model/version.ts';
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
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import { PASSWORD_IN_LOCATION } from './lifecycle.ts';

/** Spillway's values for these build on the user's. */
const EXTENDED = /^(kubernetes\.(\w+\.labels|entry\.path)|high-availability\.(cluster-id|storageDir))$/;
const OUR_FILES = [
  FLAT_FILE,
  YAML_FILE,
  EXPANSION_FILE,
  ...Object.keys(SCRIPTS),
  templateFile('jobmanager'),
  templateFile('taskmanager'),
];

export const isPropertyKey = (key: string): boolean => /^[^\s#:\p{Cc}]+$/u.test(key);
export const UNFIT_KEY = 'a key cannot be empty, or hold spaces, line breaks, ":" or "#"';

export function* checkVersion(spec: ClusterSpec, version: FlinkVersion): Generator<Finding> {
  const path = spec.flinkVersion ? ['flinkVersion'] : ['image', 'name'];
  if (spec.flinkVersion && !parseVersion(spec.flinkVersion)) {
    yield invalid(['flinkVersion'], 'this is not a Flink version; write it like "1.20" or "2.1.0"');
  } else if (version.source === 'unknown') {
    yield warning(
      ['image', 'name'],
      'the tag names no Flink version, so 1.20 or later is assumed; set spec.flinkVersion',
    );
  } else if (!isAtLeast(version, 1, 15)) {
    const remedy =
      version.source === 'guessed'
        ? 'set spec.flinkVersion if the tag is not the Flink version'
        : 'upgrade Flink';
    const message = `Flink ${version.major}.${version.minor} runs, but state is only guaranteed from 1.15; ${remedy}`;
    yield warning(path, message);
  } else if (!isAtLeast(NEWEST_TESTED, version.major, version.minor)) {
    const newest = `${NEWEST_TESTED.major}.${NEWEST_TESTED.minor}`;
    const remedy =
      version.source === 'guessed'
        ? 'set spec.flinkVersion if the tag is not the Flink version'
        : `use Flink ${newest}, or a later Spillway`;
    const message = `Flink ${version.major}.${version.minor} runs, but state is only tested up to ${newest}; ${remedy}`;
    yield warning(path, message);
  }
}

function reasonToFix(key: string): string {
  if (key.endsWith('.port')) return '; use spec.jobManager.ports';
  return namesOf(key).includes(CHANGELOG_KEY)
    ? ', since the changelog backend fails every checkpoint once the job has been restored; use incremental checkpoints'
    : '';
}

/** Flink cannot parse such a location, and fails each job as it starts. */
function* checkScheme(spec: ClusterSpec): Generator<Finding> {
  for (const key of namesOf(CHECKPOINTS_KEY)) {
    const { value = '', path = [], isOpen } = resolveProperties(spec).properties.get(key) ?? {};
    if (!isOpen && /^(?![a-z][a-z\d+.-]*:)[^/:]*:\/\//i.test(value.trim()))
      yield invalid(path, 'what comes before "://" is not a scheme; write it like s3://bucket/checkpoints');
  }
}

function* checkSavepointFormat(spec: ClusterSpec): Generator<Finding> {
  if (spec.job?.savepointFormatType === 'CANONICAL' && savepointFormatOf({}, spec))
    yield warning(['job', 'savepointFormatType'], 'ForSt fails every canonical savepoint; remove the field');
}

export function* checkProperties(cluster: FlinkCluster, version: FlinkVersion): Generator<Finding> {
  const { spec } = cluster;
  const { properties } = resolveProperties(spec);
  const fixed = properties.size > 0 ? fixedProperties(firstRenderInput(cluster, DEFAULT_SETTINGS)) : {};
  for (const [key, value] of Object.entries(userProperties(spec))) {
    const path = properties.get(key)?.path ?? [];
    const fixedKey = namesOf(key).find((name) => Object.hasOwn(fixed, name));
    const known = nameIn(version, key);
    if (!isPropertyKey(key)) {
      yield invalid(path, UNFIT_KEY);
    } else if (!readsYamlFile(version) && !fitsFlatFile(value)) {
      yield invalid(path, UNFIT_FOR_FLAT_FILE);
    } else if (fixedKey && fixed[fixedKey] !== value && !EXTENDED.test(key)) {
      yield unused(path, `Spillway sets this to ${fixed[fixedKey]}${reasonToFix(key)}`);
    } else if (!namesIn(version, key).includes(key) && !TRANSLATED_KEYS.includes(key)) {
      yield unused(path, `Flink ${version.major}.${version.minor} does not know this key; write ${known}`);
    } else if (namesOf(key).includes(RESTORE_PATH_KEY)) {
      const field = spec.job ? 'spec.job.fromSavepoint' : "a FlinkJob's fromSavepoint";
      yield warning(
        path,
        `any job that has no state of its own starts from this path; use ${field}, which acts once`,
      );
    } else if (/^(execution\.checkpointing|state)\..*dir$/.test(key) && hasPassword(value)) {
      yield invalid(path, PASSWORD_IN_LOCATION);
    } else if (key === 'taskmanager.numberOfTaskSlots' && !/^[1-9]\d{0,5}$/.test(value)) {
      yield invalid(path, 'it must be a whole number, at least 1');
    } else if (key === '$internal.pipeline.job-id' && spec.job) {
      yield unused(path, 'every launch gets a job id of its own; read it from status.components.job.id');
    }
  }
  yield* checkSavepointFormat(spec);
  yield* checkScheme(spec);
  for (const name of Object.keys(spec.logConfig ?? {})) {
    if (OUR_FILES.includes(name)) {
      yield invalid(
        ['logConfig', name],
        "Spillway writes this file; put Flink's settings in spec.flinkProperties",
      );
    }
  }
}
