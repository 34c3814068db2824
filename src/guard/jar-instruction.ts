// What Spillway's containers in a job's pods are told about its kept jars (jars/kept-jars.ts).
import type { JarPolicy } from '../jars/fetch.ts';
import type { PodJar } from '../jars/pod-jar.ts';

export const JAR_INSTRUCTION_VARIABLE = 'SPILLWAY_JAR_ORDER';

/** For a guard whose own pod runs the jar. */
export interface OwnJar {
  type: 'own';
  store: string;
  file: string;
  pullSecret: string;
  policy: JarPolicy;
  /** Absent where the pod's init container leaves it beside `file`. */
  digest?: string;
  /** The jar that a rollback would need. */
  stable?: string;
}

/** For a guard whose JobManager is handed its jars. */
export interface JarService {
  type: 'serve';
  port: number;
  /** The folder that holds the jobs' stores. */
  stores: string;
  /** The only one of those that is served, unless this is a session cluster. */
  job?: string;
}

/** For an init container: the guard in its pod gets any jar whose digest is known. */
interface DeferredJar {
  type: 'defer';
}

/** For a submitter's init container. The guard's address is in GUARD_ADDRESS_VARIABLE. */
interface RemoteJar {
  type: 'remote';
  port: number;
  job: string;
  stable?: string;
}

/** Where the pod that reads a session job's jar from a store serves it. */
export const READER_PORT = 26128;

export const GUARD_ADDRESS_VARIABLE = 'SPILLWAY_GUARD_ADDRESS';

export type JarInstruction = OwnJar | JarService | DeferredJar | RemoteJar;

export const readJarInstruction = (env: NodeJS.ProcessEnv): JarInstruction | undefined =>
  env[JAR_INSTRUCTION_VARIABLE] ? (JSON.parse(env[JAR_INSTRUCTION_VARIABLE]) as JarInstruction) : undefined;

export const digestFileOf = (jar: string): string => `${jar}.digest`;

/** Holds a map in JSON. The name marks it as a secret, so that a launch moves it into its Secret. */
export const JAR_HEADERS_VARIABLE = 'SPILLWAY_JAR_HTTP_HEADERS';

export function readJarSource(env: NodeJS.ProcessEnv): Pick<PodJar, 'address' | 'headers'> {
  const headers = env[JAR_HEADERS_VARIABLE];
  return { address: env.SPILLWAY_JAR ?? '', headers: headers ? JSON.parse(headers) : undefined };
}
