// The binding's planners, pass after pass, over Works that live in memory.
import { buildBinding } from '../../src/fleet/binding/desired-binding.ts';
import { reportBinding } from '../../src/fleet/binding/report.ts';
import { buildTemplateStatus } from '../../src/fleet/binding/template-status.ts';
import { planWorks } from '../../src/fleet/binding/work-plan.ts';
import { interpretersWith, mustRunOnce } from '../../src/fleet/interpreters/registry.ts';
import { INTERPRETERS } from '../../src/operator/kinds.ts';
import { sameJson } from '../../src/schema/json.ts';
import { clusterOfWork, FINALIZERS } from '../../src/fleet/model/names.ts';

const NOW = Date.parse('2026-01-01T00:00:00Z');
const SERVED = {
  'flinkoperator.k8s.io/v1beta1': ['FlinkCluster'],
  'spillway.dev/v1': ['FlinkJob'],
  'batch/v1': ['Job'],
  'apps/v1': ['Deployment', 'StatefulSet'],
  'example.com/v1': ['Database'],
  v1: ['Namespace', 'PersistentVolumeClaim'],
};

export const DOWN = { isReady: false, downSince: NOW - 60_000 };
export const LEAVING = { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } };
export const TAINTED = { spec: { taints: [{ key: 'repairs', effect: 'NoExecute' }] } };

export const flinkJob = (annotations?: object): any => ({
  apiVersion: 'spillway.dev/v1',
  kind: 'FlinkJob',
  metadata: { name: 'count', annotations },
  spec: { flinkCluster: 'first' },
});

export const member = (name: string, { metadata, spec = {}, ...view }: any = {}): any => ({
  name,
  isReady: true,
  isProbed: true,
  ...view,
  cluster: {
    metadata: { name, finalizers: [FINALIZERS.cluster], ...metadata },
    spec,
    status: {
      apiEnablements: Object.entries(SERVED).map(([groupVersion, kinds]) => ({
        groupVersion,
        resources: kinds.map((kind) => ({ kind })),
      })),
    },
  },
});

/** A template that has had its first pass, and whose copies are healthy. */
export function planning(template: any, policy: any, names = ['a', 'b']) {
  Object.assign(template.metadata, {
    namespace: template.kind === 'Namespace' ? undefined : 'ns',
    uid: 'u',
    generation: 1,
  });
  const interpreter = interpretersWith(INTERPRETERS)(template);
  const works = new Map<string, any>();
  const members = new Map(names.map((name) => [name, member(name)]));
  const unhealthySince = new Map<string, number>();
  const overrides: any[] = [];
  const clock = { elapsedMs: 0 };
  let binding: any;

  function pass() {
    const observation = {
      template,
      interpreter,
      isSingle: mustRunOnce(template, interpreter),
      binding,
      policy: {
        kind: 'PropagationPolicy',
        metadata: { name: 'p', uid: 'p' },
        spec: { conflictResolution: 'Abort', ...policy },
      } as any,
      blockedBy: undefined,
      overrides,
      parents: [],
      works,
      members: [...members.values()],
      now: NOW + clock.elapsedMs,
    };
    const desired = buildBinding(observation, unhealthySince, 'id')!;
    const { save, remove, problems } = planWorks(observation, desired.binding);
    for (const [name, work] of save) {
      const old = works.get(name);
      const generation = (old?.metadata.generation ?? 0) + Number(!sameJson(old?.spec, work.spec));
      works.set(name, { ...work, metadata: { ...work.metadata, generation } });
    }
    for (const work of remove) works.delete(clusterOfWork(work));
    const report = reportBinding(observation, desired, problems);
    binding = { ...desired.binding, status: report.status };
    template.status = buildTemplateStatus(observation, report);
    return {
      ...desired.decision,
      binding,
      readiness: report.readiness,
      clusters: binding.spec.clusters?.map(({ name }: any) => name).join(),
      works: [...works.keys()].sort().join(),
      removed: remove,
    };
  }

  /** What the member says of the Work as it is now. */
  function report(name: string, copyStatus: object = {}) {
    const work = works.get(name);
    work.status = {
      conditions: [{ type: 'Applied', status: 'True', observedGeneration: work.metadata.generation }],
      manifestStatuses: [{ health: 'Healthy', generation: 1, ...copyStatus }],
    };
  }

  const first = pass();
  for (const name of works.keys()) report(name);
  const setMember = (name: string, state?: object) => members.set(name, member(name, state));
  const annotate = (key: string, value?: string) => (binding.metadata.annotations[key] = value);
  return {
    clock,
    annotate,
    first,
    template,
    policy,
    works,
    overrides,
    unhealthySince,
    pass,
    report,
    setMember,
    dropMember: (name: string) => [members.delete(name), works.delete(name)],
  };
}
