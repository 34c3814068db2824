// The shell that runs in Flink's image. No value is ever written into a script: each comes as an argument
// or a variable.
import {
  ADDITIONS_DIRECTORY,
  EXCHANGE_DIRECTORY,
  FACTS_PROPERTY,
  REFUSED_EXIT_CODE,
} from '../../../guard/protocol.ts';

export const CONFIG_DIRECTORY = '/opt/flink/conf';
/** Where our ConfigMap is in pods that Flink makes, which mount Flink's own at the usual place. */
export const NATIVE_CONFIG_DIRECTORY = '/opt/spillway/conf';
/** Where such a pod has Flink's configuration with the secret properties added. */
export const MERGED_CONFIG_DIRECTORY = '/opt/spillway/merged-conf';
export const JAR_DIRECTORY = '/opt/spillway/jar';
export const FETCHED_JAR = `${JAR_DIRECTORY}/job.jar`;

export const SUBMIT_SCRIPT_FILE = 'submit-job.sh';
export const GUARDED_START_FILE = 'guarded-start.sh';
export const FETCH_SCRIPT_FILE = 'fetch-jar.sh';
export const MERGE_SCRIPT_FILE = 'merge-config.sh';

const SUBMIT = `#!/usr/bin/env bash
# Waits up to five minutes for the JobManager's port, then submits the job with what its guard chose.
for _ in $(seq 300); do
  timeout 5 bash -c ': <"/dev/tcp/\${FLINK_JM_ADDR%:*}/\${FLINK_JM_ADDR##*:}"' 2>/dev/null && break
  sleep 1
done
[[ -z $SPILLWAY_CHECKPOINTS ]] || set -- -D{execution.checkpointing,state.checkpoints}.dir="$SPILLWAY_CHECKPOINTS" "$@"
[[ -z $SPILLWAY_RESTORE_FROM ]] || set -- --fromSavepoint "$SPILLWAY_RESTORE_FROM" "$@"
exec "\${FLINK_HOME:-/opt/flink}/bin/flink" run "$@"
`;

const GUARDED_START = `#!/usr/bin/env bash
# A JobManager must not start while an earlier one may still complete checkpoints, nor run main() from the
# same state twice. So each start first asks the guard, in the container beside it.
entry=\${SPILLWAY_ENTRY_PATH:-/docker-entrypoint.sh}
bin=\${FLINK_HOME:-/opt/flink}/bin
[[ $1 == standalone-job || $1 == jobmanager || $3 == *kubernetes-application* || $3 == *kubernetes-session* ]] ||
  exec "$entry" "$@"

trap 'exit 143' TERM
token=$(date +%s%N)
rm -f ${EXCHANGE_DIRECTORY}/{ask,answer,deadline,alive}-*
# Flink inherits this pipe, by which the guard knows that both still live.
mkfifo ${EXCHANGE_DIRECTORY}/alive-$token && exec {alive}<>${EXCHANGE_DIRECTORY}/alive-$token
: >${EXCHANGE_DIRECTORY}/ask-$token
echo 'Waiting for the guard to choose the state to start from'
until [[ -e ${EXCHANGE_DIRECTORY}/answer-$token ]]; do sleep 0.1; done
for field in verdict detail state facts; do IFS= read -rd '' $field; done <${EXCHANGE_DIRECTORY}/answer-$token
if [[ $verdict != cleared ]]; then
  printf '%s\\n' "$detail" | tee /dev/termination-log
  exit ${REFUSED_EXIT_CODE}
fi

flags=(-D${FACTS_PROPERTY}="$facts")
[[ -z $detail ]] || flags=(-D{execution.checkpointing,state.checkpoints}.dir="$detail" "\${flags[@]}")
case $1 in
  standalone-job)
    [[ -z $state ]] || flags+=(--fromSavepoint "$state")
    set -- "$bin/standalone-job.sh" start-foreground "\${flags[@]}" "\${@:2}"
    ;;
  jobmanager)
    # In the first releases of Flink 1.15 this script takes no -D, so the flag is added as it hands over.
    export SPILLWAY_FLAG=\${flags[-1]}
    set -- bash -c 'exec() { builtin exec "$@" "$SPILLWAY_FLAG"; }; . "$0"' "$bin/jobmanager.sh" start-foreground "\${@:2}"
    ;;
  *)
    [[ -z $state ]] || flags+=(-Dexecution.{state-recovery,savepoint}.path="$state")
    set -- "$entry" "$1" "$2" "$3"' "$@"' flink "\${flags[@]}"
    ;;
esac
[[ -e ${EXCHANGE_DIRECTORY}/deadline-$token ]] || exec "$@"

# Flink lives only as long as its lease. The loop starts no process, and so goes on when memory or process
# ids have run out: it sleeps by reading from a pipe that nobody writes to.
is_leased() {
  read -r deadline <${EXCHANGE_DIRECTORY}/deadline-$token && read -r now _ </proc/uptime &&
    ((10#\${now/./} < deadline))
}
exec {idle}<> <(:)
is_ending= code=137
trap 'is_ending=1' TERM
if is_leased; then
  # In a process group of its own, since an image's entrypoint may leave shells between this one and Java.
  set -m
  "$@" &
  flink=$!
  set +m
  while [[ -z $is_ending ]] && kill -0 $flink 2>/dev/null && is_leased; do read -rt 0.1 -u $idle; done
  kill -KILL -- -$flink 2>/dev/null
  trap '' TERM
  wait $flink
  code=$?
fi
: >${EXCHANGE_DIRECTORY}/exited
is_leased || echo 'The lease on the checkpoint store ran out, so Flink was stopped' | tee /dev/termination-log
exit $code
`;

const FETCH = `#!/usr/bin/env bash
# Flink has no command that only copies a file. Its application entry point downloads a jar, and then
# gives up over a main class that is not there, before it starts anything.
fail() {
  printf '{"reason":"%s","message":"%s"}' "$1" "$2" >/dev/termination-log
  exit 1
}
scratch=${JAR_DIRECTORY}/download
rm -rf $scratch
"\${FLINK_HOME:-/opt/flink}/bin/standalone-job.sh" start-foreground -Duser.artifacts.base-dir=$scratch \\
  --jars "$SPILLWAY_JAR" --job-classname spillway.FetchOnly >${JAR_DIRECTORY}/log 2>&1
if ! grep -q "spillway.FetchOnly' was not found" ${JAR_DIRECTORY}/log; then
  cat ${JAR_DIRECTORY}/log
  fail JarUnreachable "Flink cannot read a jar at that address; see the log of the spillway-fetch container."
fi
find $scratch -type f -exec mv {} ${FETCHED_JAR} ';'
digest=sha256:$(sha256sum <${FETCHED_JAR} | cut -d ' ' -f 1)
[[ $digest == "\${SPILLWAY_JAR_DIGEST:-$digest}" ]] ||
  fail JarCorrupt "The jar at that address has changed since the job was launched; put it back, or request a restart."
printf '{"digest":"%s"}' "$digest" >/dev/termination-log
`;

const MERGE = `#!/usr/bin/env bash
# Adds the secret properties to the configuration that Flink's client wrote, in whichever format it chose.
set -e
shopt -s nullglob
cd ${NATIVE_CONFIG_DIRECTORY}
for file in log*; do cat "$file" >"${MERGED_CONFIG_DIRECTORY}/$file"; done
cd ${ADDITIONS_DIRECTORY}
for file in *; do
  [[ -e ${CONFIG_DIRECTORY}/$file ]] || continue
  { cat "${CONFIG_DIRECTORY}/$file"; echo; cat "$file"; } >"${MERGED_CONFIG_DIRECTORY}/$file"
done
`;

export const SCRIPTS = {
  [SUBMIT_SCRIPT_FILE]: SUBMIT,
  [GUARDED_START_FILE]: GUARDED_START,
  [FETCH_SCRIPT_FILE]: FETCH,
  [MERGE_SCRIPT_FILE]: MERGE,
};
