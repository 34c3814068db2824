// Flink's own calculator, which its start scripts run, judges the sizes that Spillway writes or warns of.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { run } from '../../sandbox/command.ts';
import { installConda } from '../../sandbox/conda.ts';
import { flinkPackages } from '../../sandbox/images/flink.ts';
import { silent } from '../../sandbox/progress.ts';
import { toolPath } from '../../sandbox/tools.ts';
import { flinkClusterDefinition } from '../../src/apis/flinkoperator/definition.ts';
import { storedCluster } from '../support/manifests.ts';
import { rendered } from '../support/rendering.ts';

async function starts(version: string, command: string, file: string) {
  const flink = join(await installConda(flinkPackages(version), silent), 'pyflink');
  const directory = await mkdtemp(join(tmpdir(), 'spillway-memory-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  await writeFile(join(directory, 'config.yaml'), file);
  const jars = `${flink}/bin/bash-java-utils.jar:${flink}/lib/flink-dist-${version}.jar`;
  const main = 'org.apache.flink.runtime.util.bash.BashJavaUtils';
  const args = ['-XX:TieredStopAtLevel=1', '-cp', jars, main, command, '--configDir', directory];
  const output = await run(await toolPath('java'), args).catch(String);
  expect(output).toMatch(/EXEC_RESULT:-Xmx|IllegalConfigurationException/);
  return output.includes('EXEC_RESULT:-Xmx');
}

describe.each(['1.20.0', '2.1.0'])('in a container of 4 GiB, Flink %s', (flinkVersion) => {
  test.each([
    ['jobmanager', { 'memory.heap.size': '1024m' }, true],
    ['jobmanager', { 'memory.flink.size': '1g' }, true],
    ['jobmanager', { 'heap.size': '1024m' }, true],
    ['taskmanager', { 'memory.task.heap.size': '256m', 'memory.managed.size': '0' }, true],
    ['taskmanager', { 'memory.flink.size': '1g' }, true],
    ['taskmanager', { 'heap.mb': '1024' }, true],
    ['taskmanager', { 'memory.task.heap.size': '128m' }, true],
    ['taskmanager', { 'memory.task.heap.size': '1295m' }, true],
    ['taskmanager', { 'memory.task.heap.size': '1296m' }, false],
    ['taskmanager', { 'memory.managed.size': '2167 mb' }, true],
    ['taskmanager', { 'memory.managed.size': '2168 mb' }, false],
  ])('starts a %s with %j: %s', async (component, sizes, expected) => {
    const manager = { resources: { limits: { memory: '4Gi' } } };
    const entries = Object.entries(sizes).map(([key, size]) => [`${component}.${key}`, size]);
    const flinkProperties = Object.fromEntries(entries);
    const spec = { flinkVersion, flinkProperties, jobManager: manager, taskManager: manager };
    const command = component === 'jobmanager' ? 'GET_JM_RESOURCE_PARAMS' : 'GET_TM_RESOURCE_PARAMS';
    expect(await starts(flinkVersion, command, rendered(spec).files['config.yaml'])).toBe(expected);
    const isWarned = flinkClusterDefinition
      .check(storedCluster(spec))
      .some(({ message }) => message.includes('does not start'));
    expect(isWarned).toBe(!expected);
  });
});
