import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from './cache.ts';
import { findProgram, run } from './command.ts';
import { type Progress, step } from './progress.ts';

export interface CondaPackages {
  name: string;
  /** Pinned, as `package=version`. */
  packages: string[];
  /** Leaves out the packages' dependencies, such as the Python that Flink's packages ask for. */
  withoutDependencies?: boolean;
}

const installTimeoutMs = 20 * 60_000;

/** Installs packages from conda-forge into the cache, and returns their prefix. */
export async function installConda(wanted: CondaPackages, progress: Progress): Promise<string> {
  const entry = await cached(wanted.name, wanted, async (directory) => {
    const micromamba = findMicromamba();
    // Downloads are private to this build, so that neither a crash nor another process can spoil them.
    const downloads = join(directory, 'downloads');
    const args = ['create', '--yes', '--quiet', '--prefix', join(directory, 'prefix')];
    args.push('--override-channels', '--channel', 'conda-forge', ...wanted.packages);
    if (wanted.withoutDependencies) args.push('--no-deps');
    await step(progress, `Installing ${wanted.packages.join(', ')} from conda-forge`, () =>
      run(micromamba, args, {
        env: { MAMBA_ROOT_PREFIX: downloads, CONDA_PKGS_DIRS: downloads, MAMBA_REGISTER_ENVS: 'false' },
        timeoutMs: installTimeoutMs,
      }),
    );
    await rm(downloads, { recursive: true, force: true });
  });
  return join(entry, 'prefix');
}

function findMicromamba(): string {
  const path = findProgram('micromamba');
  if (path) return path;
  throw new Error(
    'micromamba is needed to install Kubernetes and Flink from conda-forge, and is not on the PATH. ' +
      'It is a single program: install it with your package manager (`brew install micromamba`, or ' +
      '`conda install -c conda-forge micromamba`), or follow "Micromamba Installation" in the Mamba manual.',
  );
}
