// What a hub would do about some changes, from its own planners and one look at its API server.
import { isPaused } from '../runtime/status/status.ts';
import { reconciling, stalled, type Readiness } from '../schema/conditions.ts';
import type { Interpreted, Interpreter } from '../contracts/interpreter.ts';
import { isSameKind } from '../schema/group-kind.ts';
import { sameJson } from '../schema/json.ts';
import { keyOf, type KubeObject, type Resource } from '../schema/object.ts';
import type { Cache, WatchScope } from '../kube/cache.ts';
import type { KubeClient } from '../kube/client.ts';
import { findResource } from '../kube/discovery.ts';
import { hasCode } from '../kube/errors.ts';
import { counted, summarize, type Change, type Preview, type Step } from '../contracts/preview.ts';
import { buildBinding, type DesiredBinding } from './binding/desired-binding.ts';
import { observe } from './binding/observe.ts';
import { evictionHeldCondition, isDataHold } from './binding/report.ts';
import type { BindingObservation } from './binding/observation.ts';
import { planWorks } from './binding/work-plan.ts';
import { decryptWork, isEncrypted, withSecretValuesOf } from './encryption/stored-work.ts';
import { interpretersWith, isHandedOver } from './interpreters/registry.ts';
import { describeData } from './interpreters/storage.ts';
import { isSuspendedIn, targetsOf, type Binding, type BindingSpec } from './model/binding.ts';
import { isReportedReady, type MemberView } from './model/cluster.ts';
import { clusterKind, FLEET_KINDS, propagationKinds } from './model/kinds.ts';
import { claimantOf, without } from './model/metadata.ts';
import {
  ANNOTATIONS,
  bindingKey,
  compareText,
  isReserved,
  namedAs,
  titleOf,
  workNamespace,
} from './model/names.ts';
import type { ResourceSelector } from './model/placement.ts';
import { manifestsOf, copyStatusIn, type Work } from './model/work.ts';
import { choosePolicy } from './policy/claims.ts';
import { specificity } from './policy/selectors.ts';
import { HubState } from './state.ts';

type Selecting = KubeObject & { spec: { resourceSelectors?: ResourceSelector[] } };

interface Options {
  /** Remembers each list, and gives its items their kind. */
  client: KubeClient;
  scope: WatchScope;
  planned: Change<KubeObject>[];
  interpreters: Interpreter[];
  /** What a member's operator would make of an edit of its copy, if the kind is an engine's. */
  previewCopy(change: Required<Change<KubeObject>>): Promise<Preview | undefined>;
}

interface TemplatePreview extends Preview {
  /** Why data keeps the template in a member that it would otherwise leave, and whether the change brings that about. */
  hold?: { message: string; isNew: boolean };
}

const SECRETS_NOT_COMPARED =
  "Secret values are not compared, since you may not read the hub's key; a change of one updates the copies too";

const ignore = (): void => undefined;

/** Any cluster may have the fleet's CRDs, so a hub is one with members. If those cannot be listed, policies tell. */
export async function isHub(client: KubeClient, objects: KubeObject[]): Promise<boolean> {
  const hasAny = (resource: Resource, namespace?: string): Promise<boolean | undefined> =>
    client.list(resource, namespace, { limit: 1 }).then(
      ({ items }) => items.length > 0,
      (error: unknown) => {
        if (!hasCode(error, 403, 404)) throw error;
        return error.code === 404 ? false : undefined;
      },
    );
  if (objects.length === 0) return false;
  return (
    (await hasAny(clusterKind.resource)) ??
    (objects.some(claimantOf) ||
      Boolean(await hasAny(propagationKinds[0].resource, objects[0]?.metadata.namespace)))
  );
}

/** A copy's content without the template's generation, which changes even with an edit that an override undoes. */
function substanceOf({ metadata, ...content }: Interpreted): unknown {
  return [
    content,
    metadata.labels,
    without(metadata.annotations, (key) => key === ANNOTATIONS.templateGeneration),
  ];
}

function placementSteps({ template, binding, interpreter }: BindingObservation, spec: BindingSpec): Step[] {
  const [was = [], is = []] = [binding?.spec, spec].map(
    (each) => each && targetsOf(each).map(({ name }) => name),
  );
  const [left, joined] = [was.filter((name) => !is.includes(name)), is.filter((name) => !was.includes(name))];
  const [from, to] = [left.join(', '), joined.join(', ')];
  if (isHandedOver(template, interpreter) && from && to) {
    const detail = `Check ${to}, stop the job in ${from} with a savepoint, and restore that in ${to}`;
    return [{ brief: `move from ${from} to ${to}`, detail, isDisruptive: true }];
  }
  const leaving = interpreter.holdsData
    ? `Leave its copy in ${from}, since that holds data`
    : `Remove its copy from ${from}`;
  const arrival =
    from && describeData(template, interpreter)
      ? {
          brief: `start in ${to} without its data`,
          detail: `Create a copy in ${to}, without the data in ${from}`,
          isDisruptive: true,
        }
      : { brief: `place in ${to}`, detail: `Create a copy in ${to}` };
  return [
    ...(to ? [arrival] : []),
    ...(from ? [{ brief: `leave ${from}`, detail: leaving, isDisruptive: !interpreter.holdsData }] : []),
  ];
}

export class HubPreview {
  readonly #options: Options;
  readonly #state: HubState;
  readonly #planned = new Map<string, { template: Interpreted; binding?: Binding }>();
  #keyLoaded: Promise<void> | undefined;

  constructor(options: Options) {
    const noListeners = {
      onCluster: ignore,
      onPolicy: ignore,
      onBinding: ignore,
      onWork: ignore,
      onKindSettled: ignore,
    };
    this.#options = options;
    this.#state = new HubState(options.client, options.scope, noListeners);
    // A binding's dependencies would otherwise start watches, which keep the command from ending.
    this.#state.watchNoKinds();
    for (const { after } of options.planned)
      this.#planned.set(bindingKey(namedAs(after)), { template: after });
  }

  async preview(change: Change<KubeObject>): Promise<Preview> {
    const { after } = change;
    await this.#load(after.metadata.namespace);
    if (!FLEET_KINDS.some(({ resource }) => isSameKind(resource, after))) {
      const { hold, notes = [], ...preview } = await this.#forTemplate(after);
      return { ...preview, notes: hold && !preview.blockedBy ? [...notes, hold.message] : notes };
    }
    if (!/^(Cluster|(Cluster)?(Propagation|Override)Policy)$/.test(after.kind))
      throw new Error(`what follows from a ${after.kind} is not planned`);

    const steps: Step[] = [];
    const holds: string[] = [];
    const caveats = new Set<string>();
    let blockedBy: Readiness | undefined;
    for (const template of await this.#concernedBy(change)) {
      const preview = await this.#forTemplate(template);
      const title = titleOf(namedAs(template));
      if (preview.notes?.includes(SECRETS_NOT_COMPARED)) caveats.add(SECRETS_NOT_COMPARED);
      if (preview.hold?.isNew) holds.push(`${title}: ${preview.hold.message}`);
      if (preview.blockedBy?.type === 'Stalled')
        blockedBy ??= { ...preview.blockedBy, message: `${title}: ${preview.blockedBy.message}` };
      else if (preview.steps.length > 0) {
        const isDisruptive = preview.steps.some((step) => step.isDisruptive);
        steps.push({ detail: `${title}: ${summarize(preview)}`, isDisruptive });
      }
    }
    if (holds[0]) blockedBy ??= reconciling('WouldLoseData', holds[0]);
    const notes = [...holds.filter((hold) => hold !== blockedBy?.message), ...caveats];
    const [first] = steps;
    if (!first)
      return {
        steps,
        blockedBy,
        notes: blockedBy || caveats.size > 0 ? notes : ['No copy in any member changes'],
      };
    const disrupted = steps.filter((step) => step.isDisruptive).length;
    const many = `change ${counted(steps.length, 'object')}${disrupted ? `, and restart or move ${disrupted}` : ''}`;
    first.brief = steps.length === 1 && disrupted ? first.detail : many;
    return { steps, blockedBy, notes };
  }

  /** Lists objects as they would be once the changes are applied. */
  async #list(resource: Resource, namespace: string | undefined): Promise<KubeObject[]> {
    const scope = resource.isClusterScoped ? undefined : namespace;
    const { items } = await this.#options.client.list(resource, scope, {});
    const planned = this.#options.planned
      .map(({ after }) => after)
      .filter((each) => isSameKind(each, resource) && (!scope || each.metadata.namespace === scope));
    return [...new Map([...items, ...planned].map((each) => [keyOf(each.metadata), each])).values()];
  }

  async #load(namespace: string | undefined): Promise<void> {
    const { clusters, propagation, overrides, bindings, works, workKey, dependants } = this.#state;
    const fill = async <T extends KubeObject>(cache: Cache<T>, scope = namespace): Promise<void> => {
      for (const object of await this.#list(cache.resource, scope)) cache.store.put(object as T);
    };
    const caches = [
      clusters,
      ...propagation.caches,
      ...overrides.caches,
      ...bindings.caches,
    ] as unknown as Cache[];
    await Promise.all(caches.map((cache) => fill(cache)));
    await Promise.all(
      clusters.store.values().map(({ metadata }) => fill(works, workNamespace(metadata.name))),
    );
    if (works.store.values().flatMap(manifestsOf).some(isEncrypted)) {
      await (this.#keyLoaded ??= workKey.load());
      for (const work of works.store.values()) decryptWork(work, workKey);
    }
    for (const binding of bindings.values()) dependants.update(keyOf(binding.metadata), binding);
  }

  /** The templates that a policy selects or selected. A member, or an override with no selectors, concerns all. */
  async #concernedBy({ before, after }: Change<KubeObject>): Promise<KubeObject[]> {
    const versions = (before ? [before, after] : [after]) as Selecting[];
    const isGeneral = versions.some(({ spec }) => !spec.resourceSelectors?.length);
    const named = [
      ...versions.flatMap(({ spec }) => spec.resourceSelectors ?? []),
      ...(isGeneral ? this.#state.bindings.values().map(({ spec }) => spec.resource) : []),
    ];
    const { namespace } = after.metadata;
    const found: KubeObject[] = [];
    for (const { apiVersion, kind } of new Map(
      named.map((each) => [`${each.apiVersion} ${each.kind}`, each]),
    ).values()) {
      const resource = await findResource(this.#options.client, apiVersion, kind);
      if (resource && !(namespace && resource.isClusterScoped))
        found.push(...(await this.#list(resource, namespace)));
    }
    return found.filter(
      (template) =>
        !isReserved(template) && (isGeneral || versions.some((policy) => specificity(policy, template) > 0)),
    );
  }

  #members(): MemberView[] {
    return this.#state.clusters.store
      .values()
      .map((cluster) => ({
        name: cluster.metadata.name,
        cluster,
        isReady: isReportedReady(cluster),
        isProbed: true,
      }))
      .sort((a, b) => compareText(a.name, b.name));
  }

  #desired(template: KubeObject): { observation: BindingObservation; desired: DesiredBinding | undefined } {
    const state = this.#state;
    const key = bindingKey(namedAs(template));
    const stored = state.bindings.get(key);
    const policy = choosePolicy(
      template,
      state.propagation.values(),
      claimantOf(template) ?? (stored && claimantOf(stored)),
    );
    const context = {
      state,
      interpreterOf: interpretersWith(this.#options.interpreters),
      members: () => this.#members(),
      planned: this.#planned,
    };
    const observation = observe(context, key, { template, policy });
    return { observation, desired: buildBinding(observation, new Map(), 'planned') };
  }

  /** A topic is placed beside its Kafka cluster, so that cluster's new placement is worked out first. */
  async #planColocation(part: KubeObject): Promise<void> {
    const colocation = interpretersWith(this.#options.interpreters)(part).colocateWith?.(part);
    const key = colocation && bindingKey(colocation);
    const stored = key ? this.#state.bindings.get(key) : undefined;
    if (!key || !stored || isPaused(stored) || this.#planned.get(key)?.binding) return;
    const { apiVersion, kind, name } = stored.spec.resource;
    const resource = await findResource(this.#options.client, apiVersion, kind);
    const all = resource ? await this.#list(resource, stored.metadata.namespace) : [];
    const template = all.find(({ metadata }) => metadata.name === name);
    if (template) this.#planned.set(key, { template, binding: this.#desired(template).desired?.binding });
  }

  async #forTemplate(template: KubeObject): Promise<TemplatePreview> {
    const stored = this.#state.bindings.get(bindingKey(namedAs(template)));
    if (stored && isPaused(stored))
      return { steps: [], notes: ['Its binding is paused, so no member gets the change'] };
    await this.#planColocation(template);
    const { observation, desired } = this.#desired(template);
    if (!desired)
      return {
        steps: [],
        blockedBy: observation.blockedBy,
        notes: observation.policy
          ? []
          : ['No policy selects it, so it stays on the hub unless another object takes it along'],
      };

    const { spec } = desired.binding;
    const { save, problems } = planWorks(observation, desired.binding);
    const updates = await Promise.all(
      targetsOf(spec).map(({ name }) =>
        this.#inMember(name, observation.works.get(name), save.get(name), spec),
      ),
    );
    const { scheduleError } = desired.decision ?? {};
    const stalls = [...problems].map(([name, readiness]) => ({
      ...readiness,
      message: `${name}: ${readiness.message}`,
    }));
    const blockedBy =
      observation.blockedBy ??
      (scheduleError && stalled(scheduleError.reason, scheduleError.message)) ??
      [...stalls, ...updates.map((update) => update.blockedBy)].find(
        (readiness) => readiness?.type === 'Stalled',
      );
    const held = evictionHeldCondition(desired.decision);
    const wasHeld = stored?.status?.conditions?.some(({ message }) => message === held?.message);
    return {
      steps: [...updates.flatMap(({ steps }) => steps), ...placementSteps(observation, spec)],
      blockedBy,
      hold: held && isDataHold(held) ? { message: held.message, isNew: !wasHeld } : undefined,
      notes: [...new Set(updates.flatMap(({ notes = [] }) => notes))],
    };
  }

  async #inMember(
    name: string,
    old: Work | undefined,
    next: Work | undefined,
    spec: BindingSpec,
  ): Promise<Preview> {
    const [[was], [is]] = [old ? manifestsOf(old) : [], next ? manifestsOf(next) : []];
    if (old && was && is && isEncrypted(was)) {
      const assumed = { ...old, spec: { workload: { manifests: [withSecretValuesOf(is, was)] } } };
      const { notes = [], ...preview } = await this.#inMember(name, assumed, next, spec);
      return { ...preview, notes: [...notes, SECRETS_NOT_COMPARED] };
    }
    if (!was || !is || sameJson(substanceOf(was), substanceOf(is))) return { steps: [] };
    if (isSuspendedIn(spec, name))
      return { steps: [], notes: [`Dispatching to ${name} is suspended, so it gets the change later`] };
    const { status } = copyStatusIn(old) ?? {};
    const [before, after] = [was, is].map((copy) => ({ ...copy, status })) as [Interpreted, Interpreted];
    const preview = await this.#options.previewCopy({ before, after });
    if (!preview) return { steps: [{ brief: `${name}: update`, detail: `${name}: Update its copy` }] };
    const { steps, blockedBy, notes = [] } = preview;
    const isDisruptive = steps.some((step) => step.isDisruptive);
    const briefs = steps.flatMap(({ brief }) => brief ?? []).join(', then ');
    return {
      steps: [
        { brief: `${name}: ${briefs || 'update'}`, detail: `${name}: Update its copy`, isDisruptive },
        ...steps.map(({ detail }) => ({ detail: `${name}: ${detail}` })),
      ],
      blockedBy: blockedBy && { ...blockedBy, message: `${name}: ${blockedBy.message}` },
      notes: [
        ...notes,
        "What a member does is judged from its copy's spec and status, as a hub sees nothing else",
      ],
    };
  }
}
