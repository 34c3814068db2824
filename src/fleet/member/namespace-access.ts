// Which of a member's namespaces this hub may use: those that it made, and those that their owner has allowed.
import type { Logger } from 'pino';
import type { KubeObject } from '../../schema/object.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { NAMESPACES } from '../../kube/resources.ts';
import type { HubContext } from '../context.ts';
import { allowLabelOf } from '../model/names.ts';
import { CopySearch } from './copy-search.ts';
import type { MemberConnection } from './ownership.ts';

export type MemberNamespaceAccess = { type: 'Allowed' | 'Missing' } | { type: 'Conflict'; message: string };

/** How long a namespace's access is cached, so that a burst of Works does not double the requests. */
const FRESH_MS = 1000;
const ALLOWED = { type: 'Allowed' } as const;

/** Thrown where a copy cannot be deleted, because the hub may not use its namespace. */
export class NamespaceConflict extends Error {}

/** Whether the namespace's owner has explicitly forbidden it to this hub. */
export const isForbiddenTo = (hubId: string, { metadata }: KubeObject): boolean =>
  (metadata.labels?.[allowLabelOf(hubId)] ?? 'true') !== 'true';

export class MemberNamespaces {
  readonly #cluster: string;
  readonly #member: MemberConnection;
  readonly #log: Logger;
  readonly #copies: CopySearch;
  readonly #recent = new Map<string, Promise<MemberNamespaceAccess>>();
  /** The namespaces that hold copies, but that the hub may not label. They stay allowed while the member answers. */
  readonly #unlabelled = new Set<string>();

  constructor(cluster: string, context: HubContext, member: MemberConnection) {
    this.#cluster = cluster;
    this.#member = member;
    this.#log = context.log.child({ cluster });
    this.#copies = new CopySearch(cluster, context, member);
  }

  /** Whether the hub may use a namespace. A cluster-scoped object needs no permission. */
  accessTo(name: string | undefined): Promise<MemberNamespaceAccess> {
    return name ? (this.#recent.get(name) ?? this.refresh(name)) : Promise.resolve(ALLOWED);
  }

  refresh(name: string): Promise<MemberNamespaceAccess> {
    const access = this.#readAccess(name);
    const drop = (): void => {
      if (this.#recent.get(name) === access) this.#recent.delete(name);
    };
    this.#recent.set(name, access);
    access.then(({ type }) => {
      if (type !== 'Conflict') this.#copies.forget(name);
      if (type === 'Missing') drop();
      else setTimeout(drop, FRESH_MS).unref();
    }, drop);
    return access;
  }

  async #readAccess(name: string): Promise<MemberNamespaceAccess> {
    const { hubId, client } = this.#member;
    const label = allowLabelOf(hubId);
    let live: KubeObject | undefined;
    try {
      live = await client.get(NAMESPACES, { name });
      if (!live) return { type: 'Missing' };
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
    }
    if (live && isForbiddenTo(hubId, live))
      return this.#conflict(name, 'is forbidden to this hub by its label');
    if (live && (live.metadata.labels?.[label] || this.#copies.isCopy(live))) return ALLOWED;
    if (name === 'default' || this.#unlabelled.has(name)) return ALLOWED;
    if (!(await this.#copies.findsCopyIn(name)))
      return live
        ? this.#conflict(name, 'was not made by this hub')
        : this.#conflict(
            name,
            "cannot be read with the hub's token",
            'grant the hub "get" on namespaces, and ',
          );
    if (live) await this.#label(live, label);
    else this.#unlabelled.add(name);
    return ALLOWED;
  }

  #conflict(name: string, problem: string, firstStep = ''): MemberNamespaceAccess {
    const command = `kubectl label --overwrite namespace ${name} ${allowLabelOf(this.#member.hubId)}=true`;
    return {
      type: 'Conflict',
      message: `Namespace ${name} in ${this.#cluster} ${problem}, so the hub changes nothing in it. To allow that, the member's owner must ${firstStep}run "${command}" against ${this.#cluster}`,
    };
  }

  /** The label keeps the namespace allowed after its last copy has gone. */
  async #label({ metadata: { name, resourceVersion } }: KubeObject, label: string): Promise<void> {
    const patch = { metadata: { resourceVersion, labels: { [label]: 'true' } } };
    try {
      await this.#member.client.patch(NAMESPACES, { name }, patch);
      this.#log.info({ namespace: name, label }, "labelled a member's namespace that holds copies");
    } catch (error) {
      // Neither narrowed permissions nor the member's admission rules may stop the copies that are there.
      if (!hasCode(error, 400, 403, 422)) throw error;
      this.#unlabelled.add(name);
      this.#log.warn(
        { namespace: name, label, error: messageOf(error) },
        "cannot label a member's namespace that holds copies; its owner should set the label to true",
      );
    }
  }
}
