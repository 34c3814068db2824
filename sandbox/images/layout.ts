import { createHash } from 'node:crypto';
import { mkdir, readdir, stat, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../command.ts';

const BLOBS = 'blobs/sha256';
const OCI = 'application/vnd.oci.image';

interface BuiltImage {
  name: string;
  config: object;
  layers: { tar: string; digest: string }[];
}

/** Fills a directory as an OCI image layout, with links for layers. */
export async function writeLayout(directory: string, { name, config, layers }: BuiltImage): Promise<void> {
  await mkdir(join(directory, BLOBS), { recursive: true });
  const pathOf = (digest: string): string => join(directory, 'blobs', ...digest.split(':'));
  const addJson = async (kind: string, value: object): Promise<object> => {
    const bytes = Buffer.from(JSON.stringify(value));
    const digest = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
    await writeFile(pathOf(digest), bytes);
    return { mediaType: `${OCI}.${kind}.v1+json`, digest, size: bytes.length };
  };
  const addLayer = async ({ tar, digest }: BuiltImage['layers'][number]): Promise<object> => {
    await symlink(tar, pathOf(digest));
    return { mediaType: `${OCI}.layer.v1.tar`, digest, size: (await stat(tar)).size };
  };

  const manifest = await addJson('manifest', {
    schemaVersion: 2,
    mediaType: `${OCI}.manifest.v1+json`,
    config: await addJson('config', {
      architecture: process.arch === 'x64' ? 'amd64' : process.arch,
      os: 'linux',
      config,
      rootfs: { type: 'layers', diff_ids: layers.map(({ digest }) => digest) },
    }),
    layers: await Promise.all(layers.map(addLayer)),
  });
  // The kubelet looks a short name up in this longer form.
  const prefix = /^[^/]+\.[^/]+\//.test(name) ? '' : `docker.io/${name.includes('/') ? '' : 'library/'}`;
  const annotations = { 'io.containerd.image.name': prefix + name };
  const index = { schemaVersion: 2, manifests: [{ ...manifest, annotations }] };
  await writeFile(join(directory, 'index.json'), JSON.stringify(index));
  await writeFile(join(directory, 'oci-layout'), JSON.stringify({ imageLayoutVersion: '1.0.0' }));
}

/** Hands a layout to a containerd, less the layers that it already has from another image. */
export async function importImage(directory: string, ctr: string, socket: string): Promise<void> {
  const held = await run(ctr, ['--address', socket, '--namespace', 'k8s.io', 'content', 'list', '--quiet']);
  const blobs = (await readdir(join(directory, BLOBS))).filter((hash) => !held.includes(hash));
  const files = ['oci-layout', 'index.json', ...blobs.map((hash) => `${BLOBS}/${hash}`)];
  const script =
    'socket=$1; shift; tar --dereference -cf - "$@" | "$0" --address "$socket" --namespace k8s.io images import -';
  await run('sh', ['-c', script, ctr, socket, ...files], { cwd: directory, timeoutMs: 10 * 60_000 });
}
