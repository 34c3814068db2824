// How the bridge's JVM is started. The guard leaves these files in a directory that only the two containers mount:
//
//   run.sh, StoreBridge.class  so the job's image needs nothing of ours
//   settings   three lines from Flink's properties: its Java home, Hadoop's directory, and the JVM's options
//   call       "<port> <token>" of the one JVM that should run, or "none". A change kills the JVM before it
//   dismissed  the helper Job is done, and this is its result
//   exit       from the script: "<token> <code>" of a JVM that has exited, and then the end of its output

/** In the guard's container, the variable that names the directory. It is set only if there is a bridge. */
export const BRIDGE_VARIABLE = 'SPILLWAY_BRIDGE';
export const BRIDGE_CONTAINER = 'spillway-bridge';
export const NO_CALL = 'none';

/** Arguments and no command, because the image's entrypoint is what acts on `ENABLE_BUILT_IN_PLUGINS`. */
export function bridgeArguments(directory: string): string[] {
  const wait = `trap 'exit 0' TERM; until [[ -e $0/run.sh ]]; do sleep 0.1; done; exec bash "$0/run.sh"`;
  return ['bash', '-c', wait, directory];
}

export function launchSettings(properties: Record<string, string>): string {
  const options = [
    properties['env.java.default-opts.all'],
    properties['env.java.opts.all'] ?? properties['env.java.opts'],
    properties['env.java.default-opts.jobmanager'],
    properties['env.java.opts.jobmanager'],
  ].map((text = '') => text.replace(/^"(.*)"$/s, '$1'));
  return [properties['env.java.home'], properties['env.hadoop.conf.dir'], options.join(' ')]
    .map((line = '') => `${line.replace(/\n/g, ' ').trim()}\n`)
    .join('');
}

export const RUN_SCRIPT = `#!/usr/bin/env bash
# Keeps the JVM running that the guard calls for. The guard needs it to the last, so TERM alone ends nothing.
is_ending=
trap 'is_ending=1' TERM
set -f
here=\${0%/*}
home=\${FLINK_HOME:-/opt/flink}
export FLINK_PLUGINS_DIR=\${FLINK_PLUGINS_DIR:-$home/plugins} MALLOC_ARENA_MAX=2

start() {
  local java_home hadoop_conf written option options=() jars
  { read -r java_home; read -r hadoop_conf; read -r written; } <"$here/settings"
  java_home=\${java_home:-$JAVA_HOME}
  [[ -d $java_home ]] || java_home=
  hadoop_conf=\${HADOOP_CONF_DIR:-$hadoop_conf}
  for option in \${HADOOP_HOME:+"$HADOOP_HOME"/{etc/hadoop,conf}} /etc/hadoop/conf; do
    [[ -n $hadoop_conf || ! -d $option ]] || hadoop_conf=$option
  done
  [[ -z $hadoop_conf ]] || export HADOOP_CONF_DIR=$hadoop_conf

  # Flink's scripts expand these too. Only properties and modules are kept: an agent or JMX would take the
  # JobManager's ports, and a heap or a collector would clash with ours.
  for option in $JAVA_TOOL_OPTIONS $JDK_JAVA_OPTIONS $JVM_ARGS $(eval echo "\${FLINK_ENV_JAVA_OPTS:-$written}") $_JAVA_OPTIONS; do
    case $option in
      -Dcom.sun.management.* | -Djava.io.tmpdir=* | -Dlog*) ;;
      -D* | --add-opens=* | --add-exports=*) options+=("$option") ;;
    esac
  done
  unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS

  # In Flink's order, where its own jar comes last.
  jars=$(for not in '!' ''; do
    find "\${FLINK_LIB_DIR:-$home/lib}/" ! -type d -name '*.jar' $not -name 'flink-dist*' | sort
  done | tr '\\n' :)
  SPILLWAY_CALL=$1 exec "\${java_home:+$java_home/bin/}java" -XX:+IgnoreUnrecognizedVMOptions "\${options[@]}" \\
    -Xms8m -Xmx128m -Xss512k -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \\
    -Dorg.apache.logging.log4j.level=OFF \\
    -cp "$here:$jars\${HADOOP_CLASSPATH:+$HADOOP_CLASSPATH:}$hadoop_conf" StoreBridge
}

stop() {
  [[ -z $jvm ]] || { kill -KILL $jvm; wait $jvm; } 2>/dev/null
  jvm=
}

# The loop starts no process: it sleeps by reading from a pipe that nobody writes to.
exec {idle}<> <(:)
served= jvm= idle_turns=0
until [[ -e $here/dismissed ]]; do
  read -r call <"$here/call"
  if [[ $call != "$served" ]]; then
    stop
    served=$call idle_turns=0
    if [[ $call != ${NO_CALL} ]]; then
      echo 'Starting the JVM through which the guard reaches the store'
      start "$call" >"$here/output" 2>&1 &
      jvm=$!
    fi
  elif [[ -n $jvm ]] && ! kill -0 $jvm 2>/dev/null; then
    wait $jvm
    code=$? jvm=
    echo "The JVM exited with code $code"
    { echo "\${served#* } $code"; head -n 5 "$here/output"; } >"$here/exit.draft"
    mv -f "$here/exit.draft" "$here/exit"
  elif [[ -n $is_ending && -z $jvm ]]; then
    # A guard that still runs calls again at once.
    [[ $call != ${NO_CALL} ]] && ((++idle_turns < 25)) || break
  fi
  read -rt 0.2 -u $idle
done
stop
exit 0
`;
