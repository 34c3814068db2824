// `spillway move`, `drain` and the standby check: commands that ask a hub to move jobs between its members.
import { awaitDrained, dataIn, setDrained } from '../fleet/handover/drain.ts';
import { checkStandbys, moveJob, type HubCommandContext } from '../fleet/handover/requests.ts';
import { interpretersWith } from '../fleet/interpreters/registry.ts';
import type { Named } from '../fleet/model/names.ts';
import { ENGINE_KINDS, INTERPRETERS } from '../operator/kinds.ts';
import type { TypeMeta } from '../schema/group-kind.ts';
import { connected, parseReference, type ClusterFlags } from './connection.ts';
import { print } from './output.ts';

export interface HubFlags extends ClusterFlags {
  waitSeconds: number;
}

const say = (line: string): void => print(process.stdout, `${line}\n`);

function atHub(
  flags: HubFlags,
  work: (desk: HubCommandContext, namespace: string) => Promise<void>,
): Promise<void> {
  const progress = (line: string): void => print(process.stderr, `${line}\n`);
  return connected(flags, ({ client, namespace }) =>
    work({ client, waitSeconds: flags.waitSeconds, progress }, namespace),
  );
}

function parseJob(text: string): Named & TypeMeta {
  const { kind, name } = parseReference(text, ENGINE_KINDS) ?? {};
  if (!kind || !name)
    throw new Error(`"${text}" names no job; write it like flinkcluster/orders or flinkjob/orders`);
  return { apiVersion: kind.resource.apiVersion, kind: kind.resource.kind, name };
}

export function moveCommand(text: string, flags: HubFlags & { to: string }): Promise<void> {
  const job = parseJob(text);
  return atHub(flags, async (desk, namespace) => {
    const { holder, epoch, move } = await moveJob(desk, { ...job, namespace }, flags.to);
    say(
      `${text} is in ${holder}, in epoch ${epoch}${move?.restorePoint ? `; it resumed from ${move.restorePoint}` : ''}`,
    );
  });
}

export function drainCommand(name: string, flags: HubFlags & { undo?: boolean }): Promise<void> {
  return atHub(flags, async (desk) => {
    if (flags.undo) {
      await setDrained(desk, name, false);
      return say(`${name} takes work again`);
    }
    const data = await dataIn(desk, name, interpretersWith(INTERPRETERS));
    await setDrained(desk, name, true);
    await awaitDrained(desk, name);
    say(`${name} is drained; "spillway drain ${name} --undo" lets it take work again`);
    if (data.length > 0)
      say([`The hub does not delete data, and this is still in ${name}:`, ...data].join('\n  '));
  });
}

export function checkCommand(text: string, flags: HubFlags): Promise<void> {
  const job = parseJob(text);
  return atHub(flags, async (desk, namespace) => {
    const standbys = await checkStandbys(desk, { ...job, namespace });
    if (standbys.length === 0) throw new Error(`The placement of ${text} allows no other member; widen it`);
    for (const { cluster, result, message } of standbys) say(`${cluster}: ${result}. ${message}`);
    if (standbys.some(({ result }) => result !== 'Passed')) process.exitCode = 1;
  });
}
