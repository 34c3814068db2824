import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from '../cache.ts';
import { findProgram, run } from '../command.ts';
import { freePort } from '../ports.ts';
import { type Progress, silent, step } from '../progress.ts';
import { toolPath } from '../tools.ts';
import { call, type Emulator, type EmulatorOptions, startEmulator } from './emulator.ts';

const goModule = 'github.com/fsouza/fake-gcs-server@v1.56.1';
const bucket = 'state';

/** Builds fake-gcs-server, with the user's Go if there is one. */
async function installServer(progress: Progress): Promise<string> {
  const entry = await cached('fake-gcs-server', goModule, async (directory) => {
    const go = findProgram('go') ?? (await toolPath('go', progress));
    await step(progress, `Building ${goModule}`, () =>
      run(go, ['install', goModule], {
        cwd: directory,
        env: { GOBIN: directory, CGO_ENABLED: '0' },
        timeoutMs: 20 * 60_000,
      }),
    );
  });
  return join(entry, 'fake-gcs-server');
}

/** fake-gcs-server on loopback, with a bucket. It ends with `stop`, or with this process. */
export async function startGcs(options: EmulatorOptions = {}): Promise<Emulator> {
  const { host = '127.0.0.1', progress = silent } = options;
  const server = await installServer(progress);
  return startEmulator(async ({ directory, serve }) => {
    const port = await freePort();
    // If this URL ends in a slash, every checkpoint fails on a batch request.
    const url = `http://${host}:${port}`;
    // Each folder becomes a bucket.
    await mkdir(join(directory, 'data', bucket), { recursive: true });
    const flags = ['-scheme=http', '-host=127.0.0.1', `-port=${port}`, '-backend=memory', '-data=data'];
    // Uploads are sent on to the external URL.
    flags.push(`-external-url=${url}`, `-public-host=${host}:${port}`, '-log-level=error');
    await serve('fake-gcs-server', [server, ...flags], () => call(port, `/storage/v1/b/${bucket}`));
    return {
      root: `gs://${bucket}`,
      plugin: 'flink-gs-fs-hadoop',
      properties: {
        'gs.storage.root.url': url,
        'gs.auth.service.account.enable': 'false',
        'gs.auth.null.enable': 'true',
        'gs.project.id': 'test',
      },
      // Google's client would ask the metadata server for credentials, and apart from that for a project.
      env: { NO_GCE_CHECK: 'true', GOOGLE_CLOUD_PROJECT: 'test' },
      ports: [port],
    };
  });
}
