// With neither a guard nor high availability, a JobManager that runs main() starts from the same state every
// time. So only one start of a launch may get far enough to run the job: the permit names one pod, and a
// file in that pod remembers its container's earlier starts. cluster/permit.ts is the operator's half.
import type { IPodSpec } from 'kubernetes-models/v1';
import { isHighlyAvailable } from '../model/properties.ts';
import { sidecarRequestOf, type RenderInput } from './input.ts';
import { GUARDED_START_FILE } from './scripts.ts';

export const SINGLE_START_FILE = 'single-start.sh';
/** The exit code of a JobManager that failed before it opened its RPC port, and so before it could run anything. */
export const EARLY_EXIT_CODE = 79;

export const START_DIRECTORY = '/opt/spillway/start';
const VOLUME = 'spillway-start';

export const SINGLE_START = `#!/usr/bin/env bash
# With no guard to find the job's newest state, a second start would run it again from the same state.
entry=\${SPILLWAY_ENTRY_PATH:-/docker-entrypoint.sh}
if [[ $1 == standalone-job ]]; then
  set -- "\${FLINK_HOME:-/opt/flink}/bin/standalone-job.sh" start-foreground "\${@:2}"
elif [[ $3 == *kubernetes-application* ]]; then
  set -- "$entry" "$@"
else
  exec "$entry" "$@"
fi

started=${START_DIRECTORY}/started
if [[ $SPILLWAY_LAUNCH_PERMIT != "$SPILLWAY_POD_UID" || -e $started ]]; then
  echo 'An earlier JobManager may have run the job, so this one does not start' >&2
  exit 1
fi
: >"$started" || exit ${EARLY_EXIT_CODE}

# In a process group of its own, since an image's entrypoint may leave shells between this one and Java.
set -m
"$@" &
flink=$!
set +m
trap 'kill -TERM -- -$flink' TERM

# No TaskManager can join, and so no task can run, until this port is open.
printf -v listening ':%04X 0+:0000 0A ' "$SPILLWAY_RPC_PORT"
is_early=1
while kill -0 $flink 2>/dev/null; do
  if grep -qsE "$listening" /proc/net/tcp{,6} || ! grep -qs local_address /proc/net/tcp; then
    is_early=
    break
  fi
  sleep 0.2
done
until wait $flink; code=$?; ! kill -0 $flink 2>/dev/null; do :; done
[[ -n $is_early ]] || exit $((code == ${EARLY_EXIT_CODE} ? 1 : code))
rm "$started"
exit ${EARLY_EXIT_CODE}
`;

function startsOnce({ model, launch }: RenderInput): boolean {
  return model.job?.mode === 'Application' && !launch.guardRequest && !isHighlyAvailable(model);
}

/** The script through which the JobManager starts, if it needs one. */
export function startScriptOf(input: RenderInput): string | undefined {
  if (sidecarRequestOf(input.launch)) return GUARDED_START_FILE;
  return startsOnce(input) ? SINGLE_START_FILE : undefined;
}

/** Gives the first container of a JobManager's pod what the script needs. */
export function withSingleStart(pod: IPodSpec, input: RenderInput): IPodSpec {
  const [flink, ...others] = pod.containers;
  if (!flink || !startsOnce(input)) return pod;
  const env = [
    ...(flink.env ?? []),
    { name: 'SPILLWAY_POD_UID', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } },
    { name: 'SPILLWAY_RPC_PORT', value: String(input.model.jobManager.ports.rpc) },
  ];
  const volumeMounts = [...(flink.volumeMounts ?? []), { name: VOLUME, mountPath: START_DIRECTORY }];
  return {
    ...pod,
    containers: [{ ...flink, env, volumeMounts }, ...others],
    volumes: [...(pod.volumes ?? []), { name: VOLUME, emptyDir: {} }],
  };
}
