// Whether a member's namespace already holds a copy that this hub made.
import { keyOf, type KubeObject, type Resource } from '../../schema/object.ts';
import { findResource, listServed } from '../../kube/discovery.ts';
import type { KindName } from '../../kube/kind-watches.ts';
import type { HubContext } from '../context.ts';
import { keyNamedBy } from '../model/metadata.ts';
import { clusterOfWork, LABELS, namedAs, WORK_KEYS, workName } from '../model/names.ts';
import { manifestsOf, type Work } from '../model/work.ts';
import { dataResourcesIn, listCopies } from './leftovers.ts';
import type { MemberConnection } from './ownership.ts';

export class CopySearch {
  readonly #cluster: string;
  readonly #context: HubContext;
  readonly #member: MemberConnection;
  /** The kinds that were searched in vain, by namespace. No copy can arrive while the namespace is in conflict. */
  readonly #searched = new Map<string, Set<string>>();

  constructor(cluster: string, context: HubContext, member: MemberConnection) {
    this.#cluster = cluster;
    this.#context = context;
    this.#member = member;
  }

  /** Whether this hub made the object. Labels alone prove nothing, as controllers copy them, so its Work must match too. */
  isCopy(object: KubeObject): boolean {
    const { labels, annotations } = object.metadata;
    if (labels?.[LABELS.hub] !== this.#member.hubId) return false;
    if (annotations?.[WORK_KEYS.name] === workName(namedAs(object))) return true;
    const work = this.#context.state.works.store.get(keyNamedBy(object.metadata, WORK_KEYS) ?? '');
    return (work ? manifestsOf(work) : []).some(
      ({ kind, metadata }) => kind === object.kind && metadata && keyOf(metadata) === keyOf(object.metadata),
    );
  }

  /** Looks among the kinds that Works have there, and those that the hub leaves behind for their data. */
  async findsCopyIn(namespace: string): Promise<boolean> {
    const { client } = this.#member;
    const searched = new Set(this.#searched.get(namespace));
    const kinds: (KindName | Resource)[] = [
      ...this.#works().flatMap((work) => kindsIn(work, namespace)),
      ...(searched.size > 0 ? [] : await this.#dataResources()),
    ];
    for (const kind of kinds) {
      const id = `${kind.apiVersion} ${kind.kind}`;
      if (searched.has(id)) continue;
      const resource = 'plural' in kind ? kind : await findResource(client, kind.apiVersion, kind.kind);
      if (!resource) continue;
      for await (const object of listCopies(this.#member, resource, namespace))
        if (this.isCopy(object)) return true;
      searched.add(id);
    }
    this.#searched.set(namespace, searched);
    return false;
  }

  /** Call this once the namespace is allowed, since copies may then arrive in it. */
  forget(namespace: string): void {
    this.#searched.delete(namespace);
  }

  #works(): Work[] {
    return this.#context.state.works.store.values().filter((work) => clusterOfWork(work) === this.#cluster);
  }

  async #dataResources(): Promise<Resource[]> {
    const { state, interpreterOf } = this.#context;
    const served =
      state.clusters.store.get(keyOf({ name: this.#cluster }))?.status?.apiEnablements ??
      (await listServed(this.#member.client)).versions;
    return dataResourcesIn(served, interpreterOf);
  }
}

function kindsIn(work: Work, namespace: string): KindName[] {
  const applied = (work.status?.manifestStatuses ?? []).map(({ identifier }) => identifier);
  return [
    ...manifestsOf(work)
      .filter(({ metadata }) => metadata?.namespace === namespace)
      .map(({ apiVersion, kind }) => ({ apiVersion, kind })),
    ...applied
      .filter((identifier) => identifier.namespace === namespace)
      .map(({ group, version, kind }) => ({ apiVersion: group ? `${group}/${version}` : version, kind })),
  ];
}
