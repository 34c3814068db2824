// The files that a migration leaves. Specs and settings may hold passwords, so only their owner can read them.
import { mkdir, open, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isForeign } from '../kube/crds.ts';
import { messageOf } from '../kube/errors.ts';
import { toYaml } from '../manifests/yaml-output.ts';
import { parseJson, toJson } from '../schema/json.ts';
import type { KubeObject } from '../schema/object.ts';
import { wasStopped } from './deployments.ts';
import { referenceTo, type Migration, type Observation } from './model.ts';
import { isHandedOver, pendingIn } from './resources.ts';
import { findOperatorWebhooks } from './webhooks.ts';

const BACKUP = 'backup.json';

export const savedCopyOf = <T extends KubeObject>({ metadata }: T, saved: KubeObject[]): T | undefined =>
  saved.find((each): each is T => each.metadata.uid === metadata.uid);

export async function readBackup(directory: string): Promise<KubeObject[]> {
  const path = join(directory, BACKUP);
  try {
    const { items } = parseJson(await readFile(path, 'utf8')) as { items?: KubeObject[] };
    if (Array.isArray(items) && items.every((item) => item?.metadata?.uid)) return items;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    // The parser's message may quote the file.
    if (!(error instanceof SyntaxError))
      throw new Error(`cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
  throw new Error(`${path} is not a migration's backup; give another --directory`);
}

/** Each object as the other operator last had it. What has since been changed or deleted keeps its earlier copy. */
function mergeBackup(migration: Migration, seen: Observation): KubeObject[] {
  const untouched = [
    ...seen.operator.deployments.filter((each) => !wasStopped(each, migration)),
    ...seen.operator.configMaps,
    ...findOperatorWebhooks(migration, seen),
    ...seen.kinds.flatMap(({ crd, objects }) =>
      crd && isForeign(crd) ? [crd, ...objects.filter((each) => !isHandedOver(each))] : [],
    ),
  ];
  const all = [...seen.kinds.flatMap(({ objects }) => objects), ...seen.saved, ...untouched];
  return [...new Map(all.map((object) => [referenceTo(object), object])).values()].map((object) => ({
    ...object,
    metadata: { ...object.metadata, managedFields: undefined },
  }));
}

/** The text of each file, by its name. */
export function planFiles(migration: Migration, seen: Observation): Record<string, string> {
  const { operator } = migration;
  const values = seen.settings?.chartValues;
  const pending = seen.kinds.flatMap((kind) => pendingIn(kind, migration));
  const manifests = pending.flatMap((object) => operator.toManifest?.(object) ?? []);
  return {
    [BACKUP]: `${toJson({ apiVersion: 'v1', kind: 'List', items: mergeBackup(migration, seen) }, 1)}\n`,
    ...(values && { 'values.yaml': toYaml([values]) }),
    ...(manifests.length > 0 && { 'manifests.yaml': toYaml(manifests) }),
  };
}

/** Each file is replaced whole, and is on the disk before the cluster is changed. */
export async function writeFiles(directory: string, files: Record<string, string>): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(files)) {
    const partial = join(directory, `${name}.partial`);
    await rm(partial, { force: true });
    const file = await open(partial, 'wx', 0o600);
    await file
      .writeFile(text)
      .then(() => file.sync())
      .finally(() => file.close());
    await rename(partial, join(directory, name));
  }
}
