import { messageOf } from '../kube/errors.ts';
import { runOperator } from '../operator/operator.ts';
import { createLog } from '../runtime/log.ts';
import type { Settings } from '../runtime/settings.ts';

/** Returns the exit code. */
export async function run(settings: Settings, stop: AbortSignal): Promise<number> {
  const log = createLog(settings.logLevel);
  try {
    await runOperator(settings, log, stop);
    log.info('stopped');
    return 0;
  } catch (error) {
    log.error(messageOf(error));
    return 1;
  }
}
