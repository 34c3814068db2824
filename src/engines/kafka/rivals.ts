import type { KubeObject, Resource } from '../../api/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { batched } from '../../runtime/batch.ts';
import type { Pass } from '../../runtime/reconciler.ts';
import { listEverywhere } from './admin/directory.ts';

/**
 * Finds the other resources that name the same thing in Kafka. It asks the API server, since a cache may be
 * behind and holds only what the selector matches. Passes that ask together share one list.
 */
export function rivalFinder<T extends KubeObject>(
  client: KubeClient,
  resource: Resource,
  subjectOf: (object: T) => string,
): (object: T, pass: Pass) => Promise<T[]> {
  const find = batched(Infinity, async (questions: { object: T; pass: Pass }[]) => {
    const bySubject = new Map<string, T[]>();
    for (const each of await listEverywhere<T>(
      client,
      resource,
      questions[0]?.pass.settings.namespaces ?? [],
    ))
      bySubject.set(subjectOf(each), [...(bySubject.get(subjectOf(each)) ?? []), each]);
    return questions.map(({ object }) =>
      (bySubject.get(subjectOf(object)) ?? []).filter(({ metadata }) => metadata.uid !== object.metadata.uid),
    );
  });
  return (object, pass) => pass.aside(find({ object, pass }));
}

/** Of two resources for one thing, the one that manages it already comes first, and then the older. */
export function findSenior<T extends KubeObject>(
  object: T,
  rivals: T[],
  isManaging: (each: T) => boolean,
): T | undefined {
  const rankOf = (each: T): string =>
    `${isManaging(each) ? 0 : 1} ${each.metadata.creationTimestamp} ${each.metadata.uid}`;
  return rivals.find((rival) => rankOf(rival) < rankOf(object));
}
