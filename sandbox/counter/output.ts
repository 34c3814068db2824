// Reads the counter job's committed output, and hands it to the checker.
import { run } from '../command.ts';
import { kubectl } from '../kubectl.ts';
import { StopWaiting, waitFor } from '../wait.ts';
import { checkOutput, formatVerdict, type Verdict } from './checker.ts';

export interface OutputLocation {
  kubeconfig: string;
  namespace: string;
  claim?: string;
  /** Under `/data`, where the claim is mounted. */
  directory?: string;
  /** Any image with a shell and GNU tools. The job's own is already on the node. */
  image?: string;
}

// The sink commits a file by renaming it from `.part-…` to `part-…`, and never touches it again. Its
// subtasks commit one checkpoint moments apart, so the listing is repeated until it holds still.
const readCommitted = `
  [ -d "$0" ] || exit 0
  list() { find "$0" -ignore_readdir_race -name 'part-*' | sort; }
  files=$(list)
  for try in 1 2 3 4 5 6 7 8 9 10; do
    sleep 0.1
    earlier=$files
    files=$(list)
    [ "$files" != "$earlier" ] || break
  done
  printf %s "$files" | xargs -r -d '\\n' sed -n p
`;

// Far longer than the subtasks of a starved machine take to commit one checkpoint.
const gapPatienceMs = 30_000;

const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\n$/, '').split('\n'));

/** The lines that the job has committed, in a directory of this machine or else through a pod, which stays for later reads. */
export async function readOutput(location: OutputLocation | string): Promise<string[]> {
  if (typeof location === 'string') return linesOf(await run('sh', ['-ec', readCommitted, location]));
  const { kubeconfig, namespace, claim = 'counter-data' } = location;
  const { directory = '/data/output', image = 'flink:1.20.0' } = location;
  const name = `${claim}-reader`;
  const call = (args: string[], input?: string): Promise<string> =>
    kubectl(kubeconfig, ['--namespace', namespace, ...args], { input, timeoutMs: 330_000 });

  const phase = await call(['get', 'pod', name, '--ignore-not-found', '-o', 'jsonpath={.status.phase}']);
  if (phase !== 'Running') {
    if (phase === '') {
      const pod = JSON.stringify(readerPod(name, claim, image));
      // A new namespace refuses pods until its service account exists.
      await waitFor(`the pod ${name} to be accepted`, () => call(['apply', '-f', '-'], pod));
    }
    await call(['wait', '--for=condition=Ready', `pod/${name}`, '--timeout=300s']);
  }
  return linesOf(await call(['exec', name, '--', 'sh', '-ec', readCommitted, directory]));
}

/**
 * Waits until there is `enough` output, and judges it. A gap may be a commit still under way, so it is
 * reported only if it lasts: a real loss never heals, except by a replay, which shows as doubles.
 */
export async function settledVerdict(
  location: OutputLocation | string | (() => Promise<string[]>),
  enough: (verdict: Verdict) => boolean,
  { timeoutMs = 300_000 }: { timeoutMs?: number } = {},
): Promise<Verdict> {
  let gapSeenAt: number | undefined;
  const probe = async (): Promise<Verdict | undefined> => {
    const verdict = judge(await (typeof location === 'function' ? location() : readOutput(location)));
    if (!enough(verdict)) {
      throw new Error(`so far, ${formatVerdict(verdict)} ${JSON.stringify(verdict.byLabel)}`);
    }
    gapSeenAt ??= Date.now();
    return verdict.lost === 0 || Date.now() - gapSeenAt > gapPatienceMs ? verdict : undefined;
  };
  return waitFor("enough of the counter job's output", probe, { timeoutMs, intervalMs: 1000 });
}

function judge(lines: string[]): Verdict {
  try {
    return checkOutput(lines);
  } catch (cause) {
    throw new StopWaiting((cause as Error).message, { cause });
  }
}

function readerPod(name: string, claim: string, image: string): object {
  const labels = { volume: claim };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, labels },
    spec: {
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      securityContext: { runAsUser: 9999, runAsGroup: 9999 },
      // On the node of the job's pods, as in examples/flink/counter.yaml.
      affinity: {
        podAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: [
            { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: labels } },
          ],
        },
      },
      containers: [
        {
          name: 'reader',
          image,
          imagePullPolicy: 'IfNotPresent',
          command: ['sleep', 'infinity'],
          volumeMounts: [{ name: 'data', mountPath: '/data' }],
        },
      ],
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: claim } }],
    },
  };
}
