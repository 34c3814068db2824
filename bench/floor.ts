// The floor of a benchmark: how long the API server takes over the operator's writes, with no operator.
import { Pool } from 'undici';
import type { Metadata } from '../src/schema/object.ts';
import { createClusters, IN_FLIGHT, inParallel, startRig, timeUntilWritten, type Recording } from './rig.ts';
import { serverUsage } from './usage.ts';

export interface Floor {
  seconds: number;
  writes: number;
  serverCpuSeconds: number;
}

interface Write {
  method: string;
  path: string;
  body: Buffer;
}

/** The recorded bytes, made over to another cluster. */
function writesFor({ cluster: sample, writes }: Recording, cluster: Metadata): Write[] {
  const adapt = (text: string): string =>
    text
      .replaceAll(sample.name, cluster.name)
      .replaceAll(`${sample.uid}`, `${cluster.uid}`)
      .replace(/"resourceVersion":"\d+"/, `"resourceVersion":"${cluster.resourceVersion}"`);
  return writes.map(({ method, path, body = '' }) => ({
    method,
    path: adapt(path),
    body: Buffer.from(adapt(body)),
  }));
}

/** A bare client makes the operator's writes: prepared beforehand, with no reads, and replies thrown away. */
export async function measureFloor(clusters: number): Promise<Floor> {
  const rig = await startRig();
  const { url, ca, token } = rig.server;
  const pool = new Pool(url, { connect: { ca }, connections: IN_FLIGHT, headersTimeout: 60_000 });
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const replay = async (writes: Write[]): Promise<void> => {
    for (const write of writes) {
      const { statusCode, body } = await pool.request({ ...write, headers });
      if (statusCode >= 300) throw new Error(`${write.path} answered ${statusCode}: ${await body.text()}`);
      await body.dump();
    }
  };
  try {
    const scripts = (await createClusters(rig.client, clusters)).map((each) =>
      writesFor(rig.recording, each),
    );
    const before = await serverUsage(rig.client);
    const { seconds, verify } = await timeUntilWritten(rig, clusters, () => inParallel(scripts, replay));
    const after = await serverUsage(rig.client);
    await verify();
    return {
      seconds,
      writes: after.writes - before.writes,
      serverCpuSeconds: after.cpuSeconds - before.cpuSeconds,
    };
  } finally {
    await pool.destroy();
    await rig.stop();
  }
}
