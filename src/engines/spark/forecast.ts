import { callReconciler } from '../../runtime/controller/call-reconciler.ts';
import { withDefaults } from '../../schema/defaults.ts';
import type { KubeObject } from '../../schema/object.ts';
import type { Source } from '../../kube/cache.ts';
import { SECRETS } from '../../kube/resources.ts';
import { asChildOf, OWNER_KIND_LABEL } from '../../runtime/children/ownership.ts';
import type { ReconcileContext } from '../../runtime/controller/reconciler.ts';
import {
  counted,
  type Preview,
  type Previewer,
  type Step,
  type PreviewContext,
} from '../../contracts/preview.ts';
import { createOrReuse } from './application/existing-resources.ts';
import { needsSecretValues, planApplication, type ApplicationObservation } from './application/lifecycle.ts';
import { sparkApplicationReconciler } from './application/reconciler.ts';
import { editConditions } from './application/report.ts';
import { isSecret } from './application/secrets.ts';
import { findAttemptResources } from './application/attempt-resources.ts';
import { needsSecret } from './cluster/conf-version.ts';
import { isStatefulSet } from './cluster/plan.ts';
import { sparkClusterReconciler } from './cluster/reconciler.ts';
import { renderCluster } from './cluster/render.ts';
import { renderDriver } from './driver/render.ts';
import { applicationSpecSchema, type SparkApplication } from './model/application.ts';
import { clusterSpecSchema, isAutoscaled, type SparkCluster } from './model/cluster.ts';
import { ROLE_LABEL, SPEC_ANNOTATION } from './model/names.ts';
import { hasSecrets } from './model/spec-digest.ts';
import { stageOf } from './model/states.ts';
import { readSecretValues } from './secret-values.ts';

/** Enough to record, to clear away, and to create. */
const PASSES = 3;

/** Whoever plans a spec without secrets needs no right to list Secrets. */
const withOptionalSecrets = (sources: Source[]): Source[] =>
  sources.map((source) => (source.resource === SECRETS ? { ...source, optional: true } : source));

/** Throws if the user may not list Secrets, so that one that is hidden is not taken for one that is missing. */
async function requireSecrets({ kind, metadata }: KubeObject, context: ReconcileContext): Promise<void> {
  await context.read.list(SECRETS, metadata.namespace, {
    labelSelector: `${OWNER_KIND_LABEL}=${kind}`,
    limit: 1,
  });
}

function clusterSteps(was: KubeObject[], is: KubeObject[], { spec }: SparkCluster): Step[] {
  return is.filter(isStatefulSet).flatMap(({ metadata, spec: { replicas = 1 } }): Step[] => {
    const old = was.filter(isStatefulSet).find((each) => each.metadata.name === metadata.name);
    if (!old) return [];
    const isMaster = metadata.labels?.[ROLE_LABEL] === 'master';
    const steps: Step[] = [];
    if (old.metadata.annotations?.[SPEC_ANNOTATION] !== metadata.annotations?.[SPEC_ANNOTATION]) {
      const brief = isMaster ? 'restart the master' : `roll ${counted(replicas, 'worker')}`;
      steps.push({ brief, detail: `Replace the pods of StatefulSet ${metadata.name}`, isDisruptive: true });
    }
    if (old.spec.replicas !== replicas && !isAutoscaled(withDefaults(clusterSpecSchema, spec)))
      steps.push({
        brief: `scale to ${counted(replicas, 'worker')}`,
        detail: `Go from ${old.spec.replicas} to ${counted(replicas, 'worker')}`,
        ...(replicas < (old.spec.replicas ?? 1) && { isDisruptive: true }),
      });
    return steps;
  });
}

function clusterForecaster(): Previewer<SparkCluster> {
  const reconciler = sparkClusterReconciler();
  const render = (cluster: SparkCluster, live?: KubeObject[]): KubeObject[] =>
    renderCluster({ ...cluster, spec: withDefaults(clusterSpecSchema, cluster.spec) }, live);
  return {
    resource: reconciler.definition.resource,
    sources: withOptionalSecrets(reconciler.sources),
    estimate({ before, after }) {
      const was = render(before).map((each) => asChildOf(after, each));
      return { steps: clusterSteps(was, render(after, was), after) };
    },
    async preview({ after }, context) {
      if (needsSecret(after.spec)) await requireSecrets(after, context);
      const was = context.children.of(after);
      for (let passes = 0; passes < PASSES; passes++) {
        const { readiness, failure } = await callReconciler(reconciler, after, context);
        if (failure) throw failure;
        if (['InvalidSpec', 'Unsupported', 'Suspended', 'SecretUnusable'].includes(readiness.reason))
          return { steps: [], blockedBy: readiness };
      }
      return { steps: clusterSteps(was, context.children.of(after), after) };
    },
  };
}

function observeOffline(stored: SparkApplication, objects: KubeObject[]): ApplicationObservation {
  const application = { ...stored, spec: withDefaults(applicationSpecSchema, stored.spec) };
  // As it is once the operator has reported on this spec.
  const status = { ...stored.status, observedGeneration: stored.metadata.generation };
  return { ...findAttemptResources(application, objects), application, status, now: Date.now() };
}

const unappliedEdit = (observation: ApplicationObservation): string[] =>
  editConditions(observation, observation.status).map(({ message }) => message);

async function foreseeApplication(
  application: SparkApplication,
  context: ReconcileContext,
): Promise<Preview> {
  if (hasSecrets(application.spec)) await requireSecrets(application, context);
  let observation = observeOffline(application, context.children.of(application));
  const notes = unappliedEdit(observation);
  for (let passes = 0; passes < PASSES; passes++) {
    if (needsSecretValues(observation)) observation.secrets = await readSecretValues(application, context);
    const { status, actions, isLaunch, isExpired, blockedBy } = planApplication(observation);
    // What becomes of a driver that runs is no edit's doing.
    if (stageOf(observation.status.currentState) === 'live') break;
    for (const action of actions) await createOrReuse(application, action, context);
    if (isLaunch) return { steps: [{ brief: 'start a driver', detail: 'Start a driver, from this spec' }] };
    if (isExpired)
      return {
        steps: [
          {
            brief: 'delete it',
            detail: 'Delete the application, whose time to live is then over',
            isDisruptive: true,
          },
        ],
      };
    if (blockedBy && blockedBy.reason !== 'Clearing') return { steps: [], blockedBy, notes };
    observation = observeOffline({ ...application, status }, context.children.of(application));
  }
  return { steps: [], notes };
}

function applicationForecaster({ client }: PreviewContext): Previewer<SparkApplication> {
  const reconciler = sparkApplicationReconciler(client);
  return {
    resource: reconciler.definition.resource,
    sources: withOptionalSecrets(reconciler.sources),
    estimate({ before, after }) {
      // An edit of nothing but a secret value shows only against the attempt's Secret.
      const { driverResources } = renderDriver(observeOffline(before, []).application);
      const secrets = driverResources.filter(isSecret).map((each) => asChildOf(after, each));
      return { steps: [], notes: unappliedEdit(observeOffline(after, secrets)) };
    },
    preview: ({ after }, context) => foreseeApplication(after, context),
  };
}

export const sparkForecasters = (previewContext: PreviewContext): Previewer[] => [
  applicationForecaster(previewContext),
  clusterForecaster(),
];
