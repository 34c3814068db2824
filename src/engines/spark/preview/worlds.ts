// What surrounds Spark's two reconcilers in `spillway plan`, and the words for what they did. Neither needs a
// pod to start before it has carried out an edit, so these worlds stand still.
import type { KubeObject } from '../../../schema/object.ts';
import { asChildOf } from '../../../runtime/children/ownership.ts';
import {
  counted,
  type Previewer,
  type Simulation,
  type Step,
  type World,
} from '../../../contracts/preview.ts';
import type { ManagedObject } from '../../../runtime/status/status.ts';
import type { Readiness } from '../../../schema/conditions.ts';
import { sparkApplicationReconciler } from '../application/reconciler.ts';
import { sparkClusterReconciler } from '../cluster/reconciler.ts';
import { isStatefulSet } from '../cluster/render.ts';
import { renderDriver } from '../driver/render.ts';
import type { SparkApplicationAdapter } from '../model/application.ts';
import type { SparkClusterAdapter } from '../model/cluster.ts';
import { ROLE_LABEL, SPEC_ANNOTATION } from '../model/names.ts';
import { stageOf } from '../model/state.ts';
import { isPod } from '../pod-state.ts';

/** A stall whose reason is a phase's name says how an attempt has ended, and refuses no edit. */
function whyBlocked(readiness: Readiness, phaseNames: string[] = []): Readiness | undefined {
  const isRefusal = readiness.type === 'Stalled' && !phaseNames.includes(readiness.reason);
  return isRefusal || readiness.reason === 'Suspended' ? readiness : undefined;
}

function clusterSteps(was: KubeObject[], is: KubeObject[]): Step[] {
  const sets = is.filter(isStatefulSet).sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  return sets.flatMap(({ metadata, spec: { replicas = 1 } }): Step[] => {
    const old = was.filter(isStatefulSet).find((each) => each.metadata.name === metadata.name);
    if (!old) return [];
    const { replicas: from = 1 } = old.spec;
    const workers = counted(replicas, 'worker');
    const steps: Step[] = [];
    if (old.metadata.annotations?.[SPEC_ANNOTATION] !== metadata.annotations?.[SPEC_ANNOTATION]) {
      const brief = metadata.labels?.[ROLE_LABEL] === 'master' ? 'restart the master' : `roll ${workers}`;
      steps.push({ brief, detail: `Replace the pods of StatefulSet ${metadata.name}`, isDisruptive: true });
    }
    if (from !== replicas)
      steps.push({
        brief: `scale to ${workers}`,
        detail: `Go from ${from} to ${workers}`,
        isDisruptive: replicas < from,
      });
    return steps;
  });
}

export function clusterPreviewer<T extends ManagedObject>(adapter: SparkClusterAdapter<T>): Previewer<T> {
  return {
    definition: adapter.definition,
    createWorld: () => ({
      reconciler: sparkClusterReconciler(adapter),
      describe: ({ children, last }) => ({
        steps: clusterSteps(children.before, children.after),
        blockedBy: whyBlocked(last.readiness),
      }),
    }),
  };
}

export function applicationPreviewer<T extends ManagedObject>(
  adapter: SparkApplicationAdapter<T>,
): Previewer<T> {
  const createWorld = (simulation: Simulation<T>): World<T> => ({
    reconciler: sparkApplicationReconciler(adapter, simulation.environment.client),
    seed() {
      const { attempt, current, driver } = adapter.readState(simulation.resource());
      const { podName: name, uid } = driver ?? {};
      if (!name || stageOf(current) !== 'live') return;
      const { pod } = renderDriver(adapter.toModel(simulation.resource()), attempt.number);
      const { metadata, ...rest } = asChildOf(simulation.resource(), pod);
      const running = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
      const spec = { ...pod.spec, schedulingGates: undefined };
      simulation.put({ ...rest, metadata: { ...metadata, name, uid }, spec, status: running } as KubeObject);
    },
    describe({ children: { before, after }, last, isDeleted }) {
      const detail = 'Delete the application, whose time to live is then over';
      if (isDeleted) return { steps: [{ brief: 'delete it', detail, isDisruptive: true }] };
      const isNew = ({ metadata }: KubeObject): boolean =>
        !before.some((old) => old.metadata.uid === metadata.uid);
      const unapplied =
        last.resource.status?.conditions?.filter(({ type }) => type === 'EditNotApplied') ?? [];
      return {
        steps: after.filter(isPod).some(isNew)
          ? [{ brief: 'start a driver', detail: 'Start a driver, from this spec' }]
          : [],
        blockedBy: whyBlocked(last.readiness, Object.values(adapter.phaseNames)),
        notes: unapplied.map(({ message }) => message),
      };
    },
  });
  return { definition: adapter.definition, createWorld };
}
