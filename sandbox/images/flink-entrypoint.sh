#!/usr/bin/env bash
# Behaves as the entrypoint of the official Flink 1.20 and 2.1 images does, quirks included, so that
# what works in the sandbox works elsewhere. No `set -e`: on a read-only configuration the edits below
# fail, and Flink must start all the same.

edit_config() {
  "$FLINK_HOME/bin/config-parser-utils.sh" "$FLINK_HOME"/{conf,bin,lib} "$@"
}

if [[ ${DISABLE_JEMALLOC:-false} == false ]]; then
  export LD_PRELOAD="$LD_PRELOAD:/usr/lib/$(uname -m)-linux-gnu/libjemalloc.so"
fi

for jar in ${ENABLE_BUILT_IN_PLUGINS//;/ }; do
  if [[ ! -e $FLINK_HOME/opt/$jar ]]; then
    echo "ENABLE_BUILT_IN_PLUGINS names $jar, which is not in $FLINK_HOME/opt" >&2
    exit 1
  fi
  mkdir -p "$FLINK_HOME/plugins/${jar%.jar}"
  ln -sf "$FLINK_HOME/opt/$jar" "$FLINK_HOME/plugins/${jar%.jar}/"
done

edit_config \
  "-Djobmanager.rpc.address=${JOB_MANAGER_RPC_ADDRESS:-$(hostname -f)}" \
  -Dblob.server.port=6124 \
  -Dquery.server.port=6125 \
  ${TASK_MANAGER_NUMBER_OF_TASK_SLOTS:+"-Dtaskmanager.numberOfTaskSlots=$TASK_MANAGER_NUMBER_OF_TASK_SLOTS"}

# All white space is dropped, even inside a value, and variables are expanded in values only.
properties=()
while IFS=: read -r key value; do
  [[ -z $key ]] || properties+=("-D$key=$(envsubst <<<"$value")")
done < <(tr -d ' \t\r' <<<"$FLINK_PROPERTIES")
((${#properties[@]} == 0)) || edit_config "${properties[@]}"

case $1 in
  help)
    echo "Arguments: jobmanager, taskmanager, standalone-job or history-server, or any command to run."
    exit 0
    ;;
  jobmanager | taskmanager | standalone-job) set -- "$FLINK_HOME/bin/$1.sh" start-foreground "${@:2}" ;;
  history-server) set -- "$FLINK_HOME/bin/historyserver.sh" start-foreground "${@:2}" ;;
esac

((EUID != 0)) || set -- gosu flink "$@"
exec "$@"
