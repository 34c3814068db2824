import { run } from './command.ts';
import { toolPath } from './tools.ts';

/** Runs the pinned kubectl and returns its stdout. A failure's message holds its stderr. */
export async function kubectl(
  kubeconfig: string,
  args: string[],
  options: { input?: string; timeoutMs?: number } = {},
): Promise<string> {
  return run(await toolPath('kubectl'), args, { ...options, env: { KUBECONFIG: kubeconfig } });
}
