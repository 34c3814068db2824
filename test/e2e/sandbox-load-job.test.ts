// The load job and its broker, on which other tests' claims about Flink's own sinks rest.
import { expect, test } from 'vitest';
import { counterArgs, startCounter } from '../support/counter.ts';
import { setLoadJob } from '../support/load-job.ts';
import { BROKER_IMAGE, useOutputBroker } from '../support/output-broker.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0', BROKER_IMAGE]);
const broker = useOutputBroker(testbed);

test('the load job writes exact output to files and to Kafka, and both show a start from empty state', async () => {
  const argsFor = (label: string, topic: string) => counterArgs(label, ...broker.args(topic));
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
    await setLoadJob(spec);
    spec.job.args = argsFor('v1', ns.name);
  });
  await counter.expectRunning('v1');
  await broker.expectAdvancing(counter.name, 'v1');

  await counter.edit({ job: { args: argsFor('v2', counter.name), restart: { id: '1', from: 'Empty' } } });
  expect((await counter.verdictAfter('v2')).duplicated).toBeGreaterThan(0);
  expect((await broker.verdictAfter(counter.name, 'v2')).duplicated).toBeGreaterThan(0);
});
