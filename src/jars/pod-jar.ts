// The jar of a FlinkCluster's pod: the kept copy if there is one, or else the source's.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../kube/errors.ts';
import { fetchJar, type JarPolicy, type JarSource } from './fetch.ts';
import { restoreJar, type JarFolder } from './kept-jars.ts';

export interface PodJar {
  /** The jar's address, which comes from the environment since it may hold credentials. */
  address: string;
  headers?: Record<string, string>;
  /** The directory that the pull secret is mounted at, if there is one. */
  pullSecret: string;
  policy: JarPolicy;
  file: string;
  /** Unknown until a first launch has downloaded it. */
  digest?: string;
}

async function sourceOf({ address, headers, pullSecret }: PodJar): Promise<JarSource> {
  if (!address.startsWith('oci:')) return { type: 'http', url: address, headers };
  const read = (key: string): Promise<string> => readFile(join(pullSecret, key), 'utf8');
  const dockerConfig = await Promise.any(['.dockerconfigjson', '.dockercfg'].map(read)).catch(
    () => undefined,
  );
  return { type: 'oci', reference: address, dockerConfig };
}

/** The copy comes first, since a source that hangs would hold up a recovery. Fails only with a JarProblem. */
export async function obtainJar(
  jar: PodJar,
  folder: JarFolder | undefined,
  log: (fields: object, message: string) => void,
): Promise<{ digest: string; isKept: boolean }> {
  const { digest, file, policy } = jar;
  try {
    if (digest && folder && (await restoreJar(folder, digest, file))) {
      log({ digest }, 'took the kept jar');
      return { digest, isKept: true };
    }
  } catch (error) {
    log({ error: messageOf(error) }, 'cannot read the kept jar');
  }
  return { digest: (await fetchJar(await sourceOf(jar), policy, { file, digest })).digest, isKept: false };
}
