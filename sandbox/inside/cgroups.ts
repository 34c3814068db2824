import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const root = '/sys/fs/cgroup';

/** Each kubelet needs a cgroup root of its own, or it kills the other clusters' pods as orphans. */
export async function createCgroupRoot(name: string): Promise<void> {
  await (existsSync(join(root, 'cgroup.controllers')) ? createInV2(name) : createInV1(name));
}

async function createInV1(name: string): Promise<void> {
  for (const hierarchy of await readdir(root)) {
    if (!existsSync(join(root, hierarchy, 'cgroup.procs'))) continue;
    // Recursive, because one hierarchy can appear under several names.
    await mkdir(join(root, hierarchy, name), { recursive: true });
  }
  // A new cpuset is empty, and admits no process.
  for (const file of ['cpuset.cpus', 'cpuset.mems']) {
    await writeFile(join(root, 'cpuset', name, file), await readFile(join(root, 'cpuset', file)));
  }
}

async function createInV2(name: string): Promise<void> {
  // The kubelet refuses a root that lacks one of these, and systemd passes down only those it uses.
  const available = (await readFile(join(root, 'cgroup.controllers'), 'utf8')).trim().split(' ');
  const wanted = ['cpu', 'cpuset', 'memory', 'hugetlb', 'pids'].filter((each) => available.includes(each));
  try {
    await writeFile(join(root, 'cgroup.subtree_control'), wanted.map((each) => `+${each}`).join(' '));
  } catch (cause) {
    throw new Error(
      `Could not enable the cgroup controllers ${wanted.join(', ')} under ${root}. ` +
        "In a container, use the host's cgroup namespace (`--privileged --cgroupns=host`).",
      { cause },
    );
  }
  await mkdir(join(root, name));
}
