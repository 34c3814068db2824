import { expect, test } from 'vitest';
import { storedCluster } from '../../../../test/support/manifests.ts';
import { ago, answered, NOW } from '../../../../test/support/situations.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings.ts';
import { planFlinkJob } from './plan.ts';
import { programOf } from './program.ts';

function sessionOn(volume: object) {
  const pod = {
    volumes: [{ name: 'data', ...volume }],
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
  };
  return storedCluster({ jobManager: pod, taskManager: pod }).spec;
}
const claim = (claimName: string) => ({ persistentVolumeClaim: { claimName } });

test.each([
  ['keeps its claim', claim('new'), {}, 'update'],
  ['gains a claim', { emptyDir: {} }, {}, 'NoSavepointDirectory'],
  ['changes its claim', claim('old'), {}, 'NoSavepointDirectory'],
  ['changes its claim, and the job is suspended', claim('old'), { suspend: true }, 'suspend'],
])('a stop as the session %s', (_, before, change, expected) => {
  const job = {
    kind: 'FlinkJob',
    metadata: { name: 'job', uid: 'uid' },
    spec: {
      flinkCluster: 'session',
      jarRef: 'registry.example/job:1',
      savepointsDir: '/data/saved',
      ...change,
    },
    status: {
      session: { name: 'session' },
      revision: { currentRevision: 'job-1', launchId: 'id' },
      job: { id: 'id', state: 'Running', healthy: true, startTime: ago(600) },
    },
  };
  const session = { spec: sessionOn(claim('new')), outgoing: sessionOn(before), isBeingReplaced: true };
  const { progress } = planFlinkJob(job, {
    jar: { digest: 'sha256:1' },
    running: programOf(job, 'sha256:1'),
    sessions: new Map([['session', session]]),
    children: [],
    view: answered(),
    settings: DEFAULT_SETTINGS,
    now: NOW,
  });
  expect(progress.waiting?.reason ?? progress.record.savepoint.triggerReason).toBe(expected);
});
