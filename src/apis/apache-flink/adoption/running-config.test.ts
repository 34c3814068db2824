import { expect, test } from 'vitest';
import { parseSiteDefaults } from '../read-site-defaults.ts';
import { unexplainedIn, withRestartBarred } from './running-config.ts';

const KEY = 'env.java.opts.jobmanager';
const propertiesOf = (files: Record<string, string>) => parseSiteDefaults(files).flinkConfiguration;

test.each([
  { 'flink-conf.yaml': 'a.b: 1\n' },
  { 'flink-conf.yaml': `${KEY}: -Da=b -Xss2m\na.b: 1\n` },
  { 'config.yaml': "a:\n  b: '007'\nenv:\n  java:\n    opts:\n      all: -Dc=d\n" },
  { 'config.yaml': 'env:\n  java:\n    opts:\n      jobmanager: -Da=b\n' },
  { 'config.yaml': `${KEY}: -Da=b\n` },
] as Record<string, string>[])('a restart is barred once, and the bar comes off whole: %j', (files) => {
  const before = propertiesOf(files);
  const barred = withRestartBarred(files, true);
  expect(propertiesOf(barred)).toEqual({ ...before, [KEY]: expect.stringMatching(/^Spillway\w+/) });
  expect(propertiesOf(barred)[KEY]).toContain(before[KEY] ?? '');
  expect(withRestartBarred(barred, true)).toEqual({});
  expect(unexplainedIn(barred, before)).toEqual({});
  expect(propertiesOf(withRestartBarred(barred, false))).toEqual(before);
});

test("only what neither the spec, the defaults nor Apache's operator itself gives is unexplained", () => {
  const running = `
execution:
  target: kubernetes-application
  checkpointing: { interval: 30 s, externalized-checkpoint-retention: RETAIN_ON_CANCELLATION }
state.checkpoints.dir: s3://a
pipeline.jars: ['local:///a.jar']
kubernetes.jobmanager.annotations: { flinkdeployment.flink.apache.org/generation: '1' }
kubernetes.pod-template-file: { jobmanager: /tmp/a, default: /site/pod.yaml }
rest.flamegraph.enabled: false
`;
  const explained = { 'execution.checkpointing.dir': 's3://a', 'rest.flamegraph.enabled': 'true' };
  expect(unexplainedIn({ 'config.yaml': running }, explained)).toEqual({
    'execution.checkpointing.interval': '30 s',
    'kubernetes.pod-template-file.default': '/site/pod.yaml',
  });
});
