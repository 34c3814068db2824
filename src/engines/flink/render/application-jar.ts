// How a standalone JobManager is told its application's jar. Flink takes one with `--jars` from 1.19, and ships it to
// the TaskManagers. An earlier Flink can only have it on the class path, where it does not tell which jar's manifest
// counts. An image's tag may not say which Flink it holds, so a script in the pod chooses between the two.
import { pathToFileURL } from 'node:url';
import type { ClusterJob, ClusterModel } from '../model/cluster.ts';
import { parseFlinkList } from '../model/flink-values.ts';
import { isRemote, jarFetcherOf, localPathOf } from '../model/jar.ts';
import { propertyOf } from '../model/properties.ts';
import { FETCHED_JAR } from './scripts.ts';

export const JAR_START_FILE = 'jar-start.sh';

export const JAR_START = `#!/usr/bin/env bash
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

/** The path of a standalone application's jar, if it is in the image or on a volume. */
export function podJarOf({ job, deployment }: ClusterModel): string | undefined {
  const isStandalone = deployment === 'standalone' && job?.mode === 'Application';
  return isStandalone && job.jar && !isRemote(job.jar) ? localPathOf(job.jar) : undefined;
}

/** Flink splits its options at commas and semicolons. */
const encodePath = (path: string): string =>
  pathToFileURL(path).pathname.replace(/[,;[\]|^]/g, encodeURIComponent);

/** The options that give Flink the job's class path and jar. */
export function jarOptions(model: ClusterModel, { classPath }: ClusterJob): string[] {
  const podJar = podJarOf(model);
  const jar = jarFetcherOf(model) ? FETCHED_JAR : podJar;
  // The script may add to the class path, and sees only the command line.
  const configured = podJar ? parseFlinkList(propertyOf(model, 'pipeline.classpaths')) : undefined;
  const urls = classPath?.length ? classPath : configured;
  return [
    ...(urls?.length ? [`-Dpipeline.classpaths=${urls.join(';')}`] : []),
    ...(jar ? ['--jars', `local://${encodePath(jar)}`] : []),
  ];
}
