// How a JobManager is told its application's jar. A standalone one takes it with `--jars` from 1.19, and ships it to
// the TaskManagers. An earlier Flink can only have it on the class path, where it does not tell which jar's manifest
// counts. An image's tag may not say which Flink it holds, so a script in the pod chooses between the two.
import { pathToFileURL } from 'node:url';
import type { ClusterJob, ClusterModel } from '../model/cluster.ts';
import { parseFlinkList } from '../model/flink-values.ts';
import { isRemote, jarFetcherOf, localPathOf } from '../model/jar.ts';
import { propertyOf } from '../model/properties.ts';
import { isAtLeast } from '../model/version.ts';
import { CONFIG_DIRECTORY, FETCHED_JAR } from './scripts.ts';

export const JAR_START_FILE = 'jar-start.sh';

const JAR_START = `#!/usr/bin/env bash
# Fits the option --jars to this image's Flink, and then runs the rest of the command line.
home=\${FLINK_HOME:-/opt/flink}
args=("$@") class= paths=
for ((i = 0; i < $#; i++)); do
  case \${args[i]} in
    --) break ;;
    --jars) at=$i ;;
    --job-classname) class=\${args[i + 1]} ;;
    -Dpipeline.classpaths=*) paths="\${args[i]#*=};" ;;
  esac
done
url=\${args[at + 1]#local://}
printf -v jar %b "\${url//%/\\\\x}"

# Flink's images have no unzip. gzip unpacks the first entry that it is given, whose header is 30 bytes and a name.
read_manifest() {
  for offset in $(LC_ALL=C grep -aboF META-INF/MANIFEST.MF "$jar" | cut -d : -f 1); do
    tail -c +$((offset - 29)) "$jar" | gzip -dc 2>/dev/null | tr -d '\\r\\0' | sed -z 's/\\n //g' | grep . && return
  done
}
attribute() { sed -n "s/^$1: *//Ip" <<<"$manifest" | head -n 1; }

options=()
if [[ -f $jar ]]; then
  manifest=
  [[ -n $class ]] || manifest=$(read_manifest)
  main=$(attribute program-class)
  main=\${main:-$(attribute Main-Class)}
  # Flink drops the jar of a Python program, and fails on one that names no class where another jar might.
  if [[ $class != *.PythonDriver && (-z $manifest || -n $main) ]] &&
    grep -qsF artifact/ArtifactFetchManager "\${FLINK_LIB_DIR:-$home/lib}"/flink-dist*.jar; then
    options=(--jars "local://$url")
  else
    options=("-Dpipeline.classpaths=\${paths}file://$url" \${main:+--job-classname "$main"})
  fi
else
  echo "There is no jar at $jar, so Flink looks for the job in $home/usrlib and $home/lib" >&2
fi
set -- "\${args[@]:0:at}" "\${options[@]}" "\${args[@]:at + 2}"
[[ $1 != standalone-job ]] || set -- "$home/bin/standalone-job.sh" start-foreground "\${@:2}"
exec "$@"
`;

const EMPTY_JAR_FILE = 'empty.jar';
/** A zip archive with no entries is only its last record. */
const EMPTY_JAR = 'PK\u0005\u0006'.padEnd(22, '\0');

/** Whether the JobManager starts through the script, as it does for a jar in a standalone image or on a volume. */
export function usesJarStart({ job, deployment }: ClusterModel): boolean {
  return deployment === 'standalone' && job?.mode === 'Application' && Boolean(job.jar && !isRemote(job.jar));
}

/** Before 2.1 a native JobManager does not start without a jar, even if the main class is in Flink's `lib`. */
const needsEmptyJar = ({ job, deployment, version }: ClusterModel): boolean =>
  deployment === 'native' && Boolean(job?.entryClass && !job.jar) && !isAtLeast(version, 2, 1);

/** The files that an application's jar needs in Flink's configuration directory. */
export function jarFilesOf(model: ClusterModel): Record<string, string> {
  return {
    ...(usesJarStart(model) && { [JAR_START_FILE]: JAR_START }),
    ...(needsEmptyJar(model) && { [EMPTY_JAR_FILE]: EMPTY_JAR }),
  };
}

function jarPathOf(model: ClusterModel): string | undefined {
  const { jar } = model.job ?? {};
  if (jarFetcherOf(model)) return FETCHED_JAR;
  if (needsEmptyJar(model)) return `${CONFIG_DIRECTORY}/${EMPTY_JAR_FILE}`;
  return jar && !isRemote(jar) ? localPathOf(jar) : undefined;
}

/** The jar in the JobManager's pod. Flink splits its options at commas and semicolons, so those are escaped too. */
export function jarUriOf(model: ClusterModel): string | undefined {
  const path = jarPathOf(model);
  return path && `local://${pathToFileURL(path).pathname.replace(/[,;[\]|^]/g, encodeURIComponent)}`;
}

/** The options that give a standalone JobManager the job's class path and jar. */
export function jarOptions(model: ClusterModel, { classPath }: ClusterJob): string[] {
  const jar = jarUriOf(model);
  // The script may add to the class path, and sees only the command line.
  const configured = usesJarStart(model)
    ? parseFlinkList(propertyOf(model, 'pipeline.classpaths'))
    : undefined;
  const urls = classPath?.length ? classPath : configured;
  return [
    ...(urls?.length ? [`-Dpipeline.classpaths=${urls.join(';')}`] : []),
    ...(jar ? ['--jars', jar] : []),
  ];
}
