// Beside an Application-mode JobManager. Its start script leaves `ask-<token>` in the exchange directory,
// and waits for `answer-<token>`: fields that each end in NUL, the verdict first.
import { readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pause } from '../kube/backoff.ts';
import { messageOf } from '../kube/errors.ts';
import { begin } from './begin.ts';
import { parentOf, under } from './location.ts';
import type { Answer, Order } from './protocol.ts';
import { checkpointsOf, recordFirstCheckpoint } from './runs.ts';
import type { Storage } from './storage/storage.ts';

const ASK_POLL_MS = 100;
const CHECKPOINT_POLL_MS = 1000;
/** Names the run whose first checkpoint is still to be recorded, for a sidecar that restarts. */
const WATCHED_FILE = 'watched';

export interface Post {
  storage: Storage;
  order: Order;
  exchange: string;
  restPort: number;
  log: (fields: object, message: string) => void;
}

async function publish(file: string, text: string): Promise<void> {
  await writeFile(`${file}.draft`, text);
  await rename(`${file}.draft`, file);
}

function fieldsOf(answer: Answer): string[] {
  return answer.type === 'cleared'
    ? ['cleared', answer.checkpoints, answer.restoreFrom ?? '']
    : ['refused', JSON.stringify(answer)];
}

async function answerAsk({ storage, order, exchange, log }: Post, token: string): Promise<void> {
  await rm(join(exchange, WATCHED_FILE), { force: true });
  const { answer, run, tidy } = await begin(storage, order, true);
  log({ ...answer, run }, 'answered the JobManager');
  if (run) await publish(join(exchange, WATCHED_FILE), run);
  await publish(join(exchange, `answer-${token}`), fieldsOf(answer).join('\0') + '\0');
  await rm(join(exchange, `ask-${token}`), { force: true });
  void tidy?.().catch((error: unknown) => log({ error: messageOf(error) }, 'cannot delete older runs'));
}

async function noteFirstCheckpoint({ storage, order, exchange, restPort }: Post): Promise<void> {
  const file = join(exchange, WATCHED_FILE);
  const run = await readFile(file, 'utf8');
  const reply = await fetch(`http://127.0.0.1:${restPort}/jobs/${order.jobId}/checkpoints`, {
    signal: AbortSignal.timeout(5000),
  });
  const { latest } = (await reply.json()) as { latest?: { completed?: { external_path?: string } } };
  if (!latest?.completed) return;
  // A job may choose its own checkpoint storage. Where that is only memory, nothing will be found.
  const path = latest.completed.external_path ?? '<';
  const directory = path.startsWith('<') ? under(checkpointsOf(run), order.jobId) : parentOf(path);
  await recordFirstCheckpoint(storage, run, directory);
  await rm(file);
}

export async function standGuard(post: Post, stop: AbortSignal): Promise<void> {
  for (let notedAt = 0; !stop.aborted; await pause(ASK_POLL_MS, stop)) {
    const names = await readdir(post.exchange);
    const ask = names.find((name) => name.startsWith('ask-'));
    if (ask) {
      await answerAsk(post, ask.slice('ask-'.length));
    } else if (names.includes(WATCHED_FILE) && performance.now() - notedAt >= CHECKPOINT_POLL_MS) {
      // Flink is silent while it starts, and the next try is a second away.
      await noteFirstCheckpoint(post).catch(() => undefined);
      notedAt = performance.now();
    }
  }
}
