import { spawnSync } from 'node:child_process';
import { findProgram } from '../command.ts';
import { systemPath } from './debian.ts';

/** Why the sandbox cannot run here, and what to do instead. Undefined when it can. */
export function whyNoSandbox(): string | undefined {
  const lack = whatIsLacking();
  return (
    lack &&
    `The sandbox runs real Kubernetes nodes, so it needs ${lack}. ` +
      'To use an existing cluster instead, such as one from `kind create cluster`, name its kubeconfig: ' +
      '`SPILLWAY_KUBECONFIG=~/.kube/config make demo`, and likewise `make test`.'
  );
}

function whatIsLacking(): string | undefined {
  if (process.platform !== 'linux') return `Linux, and this is ${process.platform}`;
  if (process.getuid?.() !== 0) return 'root, which this user is not';
  if (!findProgram('apt-get', systemPath)) return 'apt-get (Debian or Ubuntu), which is not installed';
  const trial = spawnSync('unshare', ['--mount', '--net', '--pid', '--fork', 'true'], {
    env: { PATH: systemPath },
    timeout: 30_000,
  });
  if (trial.status !== 0) return 'the right to create namespaces, which a container has only if privileged';
  return undefined;
}
