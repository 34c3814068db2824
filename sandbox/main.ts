// `make sandbox` and `make sandbox-down`: a sandbox that stays up in the background.
import { dirname } from 'node:path';
import { Command } from 'commander';
import { whyNoSandbox } from './host/requirements.ts';
import { defaultImageNames, imageNames } from './images/catalog.ts';
import { ask, findOwner, startOwner } from './background/client.ts';
import { toolPath } from './tools.ts';

async function up(options: { clusters?: number; images: string }): Promise<void> {
  const problem = whyNoSandbox();
  if (problem) throw new Error(problem);
  const images = options.images.split(',').filter((name) => name !== '');
  const owner = (await findOwner()) ?? (await startOwner());
  const clusters = await ask(owner, { type: 'up', clusters: options.clusters, images }, console.log);
  const programs = dirname(await toolPath('kubectl'));
  console.log(`
The sandbox is up. To use it:

  export KUBECONFIG=${clusters.map(({ kubeconfig }) => kubeconfig).join(':')} PATH="${programs}:$PATH"
  kubectl get nodes
`);
  if (clusters.length > 1) {
    console.log(`Choose a cluster with --context: ${clusters.map(({ name }) => name).join(', ')}.`);
  }
  console.log('It runs until `make sandbox-down`.');
}

async function down(): Promise<void> {
  const owner = await findOwner();
  if (!owner) return console.log('No sandbox is up.');
  console.log('Ending the sandbox');
  await ask(owner, { type: 'down' }, console.log);
  console.log('The sandbox is gone.');
}

const program = new Command('sandbox').description('Real Kubernetes clusters on this machine');
program
  .command('up')
  .description('start clusters and leave them running')
  .option('--clusters <count>', 'how many (default: 1)', Number)
  .option(
    '--images <names>',
    `images to load, separated by commas: ${imageNames.join(', ')}`,
    defaultImageNames.join(','),
  )
  .action(up);
program.command('down').description('end them, and remove all they held').action(down);

try {
  await program.parseAsync();
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
