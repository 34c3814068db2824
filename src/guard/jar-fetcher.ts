// The container that gets a FlinkCluster's jar before Flink's own starts.
import { writeFile } from 'node:fs/promises';
import { keepJar, removeOtherJars, type JarFolder } from '../jars/kept-jars.ts';
import { obtainJar, type PodJar } from '../jars/pod-jar.ts';
import { remoteFolder } from '../jars/remote-folder.ts';
import { messageOf } from '../kube/errors.ts';
import {
  digestFileOf,
  GUARD_ADDRESS_VARIABLE,
  readJarInstruction,
  readJarSource,
} from './jar-instruction.ts';

function folderAt(address: string, { port, job }: { port: number; job: string }): JarFolder {
  const origin = `http://${address.includes(':') ? `[${address}]` : address}:${port}`;
  return remoteFolder(job, async ({ method, path, body, timeoutMs }) => {
    const reply = await fetch(origin + path, { method, body, signal: AbortSignal.timeout(timeoutMs) });
    return { statusCode: reply.status, text: await reply.text() };
  });
}

/** Returns the jar's digest, and fails with a JarProblem. */
export async function fetchForPod(
  place: Pick<PodJar, 'file' | 'policy' | 'pullSecret'>,
  env: NodeJS.ProcessEnv,
  log: (fields: object, message: string) => void,
): Promise<string> {
  const instruction = readJarInstruction(env);
  const jar = { ...place, ...readJarSource(env), digest: env.SPILLWAY_JAR_DIGEST || undefined };
  if (instruction?.type === 'defer') {
    const digest = jar.digest ?? (await obtainJar(jar, undefined, log)).digest;
    await writeFile(digestFileOf(jar.file), digest);
    return digest;
  }

  const address = env[GUARD_ADDRESS_VARIABLE];
  if (instruction?.type !== 'remote' || !address) return (await obtainJar(jar, undefined, log)).digest;
  const folder = folderAt(address, instruction);
  const { digest, isKept } = await obtainJar(jar, folder, log);
  try {
    if (!isKept) await keepJar(folder, digest, jar.file);
    await removeOtherJars(folder, [digest, instruction.stable]);
  } catch (error) {
    log({ error: messageOf(error) }, 'cannot keep the jar');
  }
  return digest;
}
