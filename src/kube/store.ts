import { keyOf, type KubeObject } from '../schema/object.ts';

/** Resource versions of one kind are decimal counters, which may pass 2^53. */
export function isNewer(a: string | undefined = '', b: string | undefined = ''): boolean {
  return a.length === b.length ? a > b : a.length > b.length;
}

/**
 * The last known state of one kind. An object never goes back in time, so our own writes can be
 * recorded as soon as they are answered: the next pass sees them, and their echo from the watch
 * wakes nobody.
 */
export class Store<T extends KubeObject> {
  readonly #objects = new Map<string, T>();
  readonly #groups = new Map<string, Map<string, T>>();
  /** By key, the changes that were heard of while a write of ours was under way. */
  readonly #held = new Map<string, { group: string; version?: string }[]>();
  readonly #groupOf: (object: T) => string | undefined;
  readonly #onChange: (group: string) => void;

  /** A group is the key of the resource whose pass reads the object. */
  constructor(groupOf: (object: T) => string | undefined, onChange: (group: string) => void) {
    this.#groupOf = groupOf;
    this.#onChange = onChange;
  }

  get size(): number {
    return this.#objects.size;
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  inGroup(group: string): T[] {
    return [...(this.#groups.get(group)?.values() ?? [])];
  }

  values(): T[] {
    return [...this.#objects.values()];
  }

  put(object: T, { quietly = false } = {}): void {
    const key = keyOf(object.metadata);
    const old = this.#objects.get(key);
    if (old && !isNewer(object.metadata.resourceVersion, old.metadata.resourceVersion)) return;
    const notify = (group: string): void => {
      if (quietly) return;
      const held = this.#held.get(key);
      if (held) held.push({ group, version: object.metadata.resourceVersion });
      else this.#onChange(group);
    };
    if (old) this.#drop(key, old, notify);
    this.#objects.set(key, object);
    const group = this.#groupOf(object);
    if (group === undefined) return;
    this.#groups.set(group, (this.#groups.get(group) ?? new Map<string, T>()).set(key, object));
    notify(group);
  }

  /**
   * Holds back this key's change notifications during a write. The write's echo from the watch often comes
   * before its answer, and only the answer's version tells that echo from another's change.
   */
  async awaiting(key: string, write: Promise<T>): Promise<T> {
    if (this.#held.has(key)) return write;
    const held: { group: string; version?: string }[] = [];
    let stored: T | undefined;
    this.#held.set(key, held);
    try {
      return (stored = await write);
    } finally {
      this.#held.delete(key);
      for (const { group, version } of held)
        if (version !== stored?.metadata.resourceVersion) this.#onChange(group);
    }
  }

  /** Records that the object was absent at `resourceVersion`. An object that was made since then stays. */
  remove(key: string, resourceVersion: string | undefined): void {
    const old = this.#objects.get(key);
    if (old && !isNewer(old.metadata.resourceVersion, resourceVersion)) this.#drop(key, old, this.#onChange);
  }

  #drop(key: string, old: T, notify: (group: string) => void): void {
    this.#objects.delete(key);
    const group = this.#groupOf(old);
    if (group === undefined) return;
    const members = this.#groups.get(group);
    members?.delete(key);
    if (members?.size === 0) this.#groups.delete(group);
    notify(group);
  }
}
