import { messageOf } from '../kube/errors.ts';
import { configureApis, FOREIGN_KEYS } from '../operator/api-selection.ts';
import { runOperator } from '../operator/operator.ts';
import { createLog } from '../runtime/telemetry/log.ts';
import { readStartupSettings } from '../runtime/settings/startup-settings.ts';

/** Returns the exit code. Throws if a setting is bad. */
export async function run(flags: Record<string, string | boolean>, stop: AbortSignal): Promise<number> {
  const { settings, warnings } = await readStartupSettings(flags, process.env, FOREIGN_KEYS);
  const log = createLog(settings.logLevel);
  for (const warning of [...warnings, ...(await configureApis(settings))]) log.warn(warning);
  try {
    await runOperator(settings, log, stop);
    log.info('stopped');
    return 0;
  } catch (error) {
    log.error(messageOf(error));
    return 1;
  }
}
