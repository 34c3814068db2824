// Runs the published health checks in a real Lua 5.1, with no more than Argo CD gives them.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { run } from '../../sandbox/command.ts';
import { toolPath } from '../../sandbox/tools.ts';

export const HEALTH_CHECKS_FILE = 'argo-cd/argocd-cm.yaml';
export const HEALTH_CHECKS: Record<string, string> = parse(readFileSync(HEALTH_CHECKS_FILE, 'utf8')).data;

export const healthKeyOf = ({ apiVersion, kind }: { apiVersion: string; kind: string }) =>
  `resource.customizations.health.${apiVersion.split('/')[0]}_${kind}`;

function toLua(value: unknown): string {
  if (typeof value === 'string')
    return `"${[...Buffer.from(value)].map((byte) => `\\${String(byte).padStart(3, '0')}`).join('')}"`;
  if (Array.isArray(value)) return `{${value.map(toLua).join()}}`;
  if (typeof value !== 'object' || !value) return JSON.stringify(value ?? null).replace('null', 'nil');
  return `{${Object.entries(value)
    .map(([key, each]) => `[${toLua(key)}]=${toLua(each)}`)
    .join()}}`;
}

/** Argo CD opens the base and table libraries, but not `string`, so strings have no methods either. */
export async function runAsArgo(
  script: string,
  object: object,
): Promise<{ status: string; message: string }> {
  const input = `
    local check = assert(loadstring(${toLua(script)}))
    debug.setmetatable('', nil)
    setfenv(check, { obj = ${toLua(object)}, ipairs = ipairs, pairs = pairs, type = type, table = table })
    local health = check()
    io.write(health.status, '\\n', health.message)`;
  const [status, ...message] = (await run(await toolPath('lua'), ['-'], { input })).split('\n');
  return { status: status!, message: message.join('\n') };
}

export const argoHealthOf = (object: any) => runAsArgo(HEALTH_CHECKS[healthKeyOf(object)]!, object);
