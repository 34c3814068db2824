// The schema of Works, and readers of their status.
import { commonStatusFields, type Condition } from '../../schema/conditions.ts';
import type { Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { keyOf, type KubeObject } from '../../schema/object.ts';
import {
  flag,
  integer,
  list,
  object,
  openChoice,
  required,
  text,
  type Infer,
} from '../../schema/builders.ts';
import { ANNOTATIONS, workName, workNamespace } from './names.ts';
import { anyObject } from './placement.ts';

const INT64 = { format: 'int64' };

export const copyStatusFields = {
  status: anyObject<object>("The copy's own status."),
  health: openChoice(['Healthy', 'Unhealthy', 'Unknown']),
  finishedGeneration: integer(
    'Set once the copy has run to its end, to the generation of the template that did.',
    INT64,
  ),
};

export const workSpec = object('What one member is to have.', {
  workload: object('The objects.', {
    manifests: list(
      'Each of them whole. The hub encrypts the secret values of those that it writes.',
      anyObject<Interpreted>('An object.'),
    ),
  }),
  suspendDispatching: flag('Create, update and repair nothing. Deletion still goes through.'),
  preserveResourcesOnDeletion: flag('Whether the objects stay in the member when this is deleted.'),
});

const manifestStatus = object('One object.', {
  identifier: required(
    object('Which one.', {
      ordinal: required(integer('Its place in manifests.')),
      group: text('Its API group.'),
      version: required(text('Its API version.')),
      kind: required(text('Its kind.')),
      resource: required(text("Its kind's plural.")),
      namespace: text('Its namespace.'),
      name: required(text('Its name.')),
    }),
  ),
  ...copyStatusFields,
  generation: integer("The copy's own generation.", INT64),
  digest: text('Of the manifest and of what the member made of it. It reveals a change to either.'),
});

export const workStatus = object(
  'What the member has. It also has the conditions Applied, Dispatching and NamespaceAllowed.',
  {
    ...commonStatusFields,
    manifestStatuses: list('One for each object that has been applied.', manifestStatus),
  },
);

export type ManifestStatus = Infer<typeof manifestStatus>;

export interface Work extends KubeObject {
  spec: Infer<typeof workSpec>;
  status?: Infer<typeof workStatus>;
}

export const manifestsOf = (work: Work): Interpreted[] => work.spec.workload?.manifests ?? [];

/** What the member reports of the template's copy. The hub puts one manifest in each Work. */
export const copyStatusIn = (work: Work | undefined): ManifestStatus | undefined =>
  work?.status?.manifestStatuses?.[0];

/** The Applied condition, if it is about the Work as it is now. */
export function appliedConditionOf({ metadata, status }: Work): Condition | undefined {
  return status?.conditions?.find(
    ({ type, observedGeneration }) => type === 'Applied' && observedGeneration === metadata.generation,
  );
}

/** A condition that is False on the Work of a Namespace that the hub may not use, and is otherwise absent. */
export const NAMESPACE_ALLOWED = 'NamespaceAllowed';

/** Why the hub may not use the Namespace that this Work holds, as the member was last seen. */
export const namespaceConflictOf = (work: Work | undefined): string | undefined =>
  work?.status?.conditions?.find(({ type }) => type === NAMESPACE_ALLOWED)?.message;

/** The key of the Work that takes a namespace to a member. */
export const namespaceWorkKey = (namespace: string, cluster: string): string =>
  keyOf({ namespace: workNamespace(cluster), name: workName({ kind: 'Namespace', name: namespace }) });

export const templateGenerationOf = ({ metadata }: KubeObject): number =>
  Number(metadata.annotations?.[ANNOTATIONS.templateGeneration]) || 0;

export const templateUidOf = ({ metadata }: KubeObject): string | undefined =>
  metadata.annotations?.[ANNOTATIONS.templateUid];

/** Whether a copy that finished would only repeat its work if it were made from this generation. */
export function staysFinished(
  record: { finishedGeneration?: number } | undefined,
  generation: number,
  interpreter: Interpreter,
): boolean {
  const finished = record?.finishedGeneration;
  return finished !== undefined && (!interpreter.runsAgainOnEdit || finished === generation);
}
