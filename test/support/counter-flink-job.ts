// The counter job as a FlinkJob: on a session cluster of its own, with its jar in a real registry.
import { afterAll, beforeAll } from 'vitest';
import { startRegistry, type Registry } from '../../sandbox/registry.ts';
import { COUNTER_JAR, counterArgs, makeSession, startCounter } from './counter.ts';
import { flinkJob, logIn } from './session-job.ts';
import type { Testbed } from './testbed.ts';

/** One registry for a file of tests. It is on loopback, so the operator's `--jar-hosts` must list 127.0.0.1. */
export function useFlinkJobs(testbed: Testbed) {
  const registry = {} as Registry;
  beforeAll(async () => void Object.assign(registry, await startRegistry()));
  afterAll(() => registry.stop?.());

  async function startJob(editCluster: (spec: any) => void = () => undefined, spec: object = {}) {
    const counter = await startCounter(testbed.kubeconfig, (cluster) => {
      makeSession(cluster);
      editCluster(cluster);
    });
    const digest = await registry.push(`${counter.name}:1`, COUNTER_JAR);
    await logIn(counter, registry);
    const jarRef = `${registry.host}/${counter.name}:1`;
    const manifest = flinkJob('counter', {
      jarRef,
      jarPullSecret: 'login',
      args: counterArgs('v1'),
      ...spec,
    });
    await counter.create(manifest);
    return {
      ...counter,
      digest,
      jarRef,
      manifest,
      editJob: (change: object) => counter.patch('FlinkJob', 'counter', { spec: change }),
      jobReaches: (reason: string) => counter.reachesAs('FlinkJob', 'counter', reason),
      expectJob: (label: string, reason?: string) => counter.expectRunning(label, reason, 'FlinkJob'),
    };
  }

  return { registry, startJob };
}
