// The schemas of propagation, override and taint policies.
import { commonStatusFields, type CommonStatus } from '../../schema/conditions.ts';
import type { KubeObject } from '../../schema/object.ts';
import {
  choice,
  defaulted,
  flag,
  ignored,
  integer,
  list,
  object,
  required,
  text,
  textList,
  textMap,
  type Field,
  type Infer,
} from '../../schema/builders.ts';
import {
  affinity,
  dispatchFields,
  NOT_EMPTY,
  resourceSelector,
  schedulePriority,
  suspensionFields,
} from './placement.ts';

export const policyStatus = object('Whether the hub accepts it.', commonStatusFields);

const SELECTORS = { limit: 5000 };

export const propagationSpec = object('Which objects go where.', {
  resourceSelectors: required(list('The objects. At least one selector.', resourceSelector, SELECTORS)),
  priority: defaulted(integer('The highest wins an object that several policies select.'), 0),
  preemption: defaulted(
    choice('Whether to take objects from policies of lower priority.', ['Always', 'Never']),
    'Never',
  ),
  ...dispatchFields,
  association: ignored(flag('Deprecated.'), 'set propagateDeps', [false]),
  dependentOverrides: textList(
    'Override policies of the same scope that must exist before this policy takes effect.',
  ),
  activationPreference: choice(
    'With Lazy, an edit of this policy reaches an object only when that is next edited.',
    ['Lazy'],
  ),
  suspension: object('Holds back changes.', suspensionFields),
  schedulePriority,
});

const operator = required(choice('What to do.', ['add', 'remove', 'replace']));
const anyValue: Field<unknown> = {
  description: 'The value, for add and replace.',
  'x-kubernetes-preserve-unknown-fields': true,
};
const pointer = (description: string): Field<string, true> => required(text(description, { pattern: '^/' }));

const wordsEdit = object('An edit.', {
  containerName: required(text('The container.')),
  operator: required(choice('add appends, and remove drops every equal item.', ['add', 'remove'])),
  value: textList('The items.'),
});
const mapEdit = object('An edit. replace and remove skip keys that are absent.', {
  operator,
  value: required(textMap('The keys and values.')),
});
const innerEdit = object('An edit.', {
  subPath: pointer('A JSON pointer into the document.'),
  operator,
  value: anyValue,
});

const overriders = object('The changes. They are made in the order of these fields.', {
  imageOverrider: list(
    'Changes to images.',
    object('An edit.', {
      predicate: object(
        'The one image to change. If absent, that of every container of a built-in workload.',
        {
          path: pointer('A JSON pointer, such as /spec/image/name.'),
        },
      ),
      component: required(choice('The part. Tag also covers digests.', ['Registry', 'Repository', 'Tag'])),
      operator,
      value: text('The new part, or for add what to append to it.'),
    }),
  ),
  commandOverrider: list("Changes to a container's command.", wordsEdit),
  argsOverrider: list("Changes to a container's arguments.", wordsEdit),
  labelsOverrider: list("Changes to the object's labels.", mapEdit),
  annotationsOverrider: list("Changes to the object's annotations.", mapEdit),
  fieldOverrider: list(
    'Changes inside a string that holds JSON or YAML.',
    object('One string.', {
      fieldPath: pointer('A JSON pointer to it.'),
      json: list('Edits, if it is JSON.', innerEdit),
      yaml: list('Edits, if it is YAML.', innerEdit),
    }),
  ),
  plaintext: list(
    'A JSON Patch of the whole object.',
    object('An edit.', { path: pointer('A JSON pointer.'), operator, value: anyValue }),
  ),
});

export const overrideSpec = object('What to change on the way to which clusters.', {
  resourceSelectors: list('The objects. All in scope if empty.', resourceSelector, SELECTORS),
  overrideRules: list(
    'Applied in order.',
    object('A rule.', { targetCluster: affinity, overriders: required(overriders) }),
  ),
  targetCluster: { ...affinity, description: 'Deprecated: the clusters of a single rule.' },
  overriders: { ...overriders, description: 'Deprecated: the changes of a single rule.' },
});

export const taintFields = {
  key: required(text('Its key.', NOT_EMPTY)),
  value: text('Its value.'),
  effect: required(
    choice('NoSchedule keeps new work away, and NoExecute also evicts.', [
      'NoSchedule',
      'PreferNoSchedule',
      'NoExecute',
    ]),
  ),
};

const conditionTest = object("A test of one of the cluster's conditions. A missing condition never passes.", {
  conditionType: required(text('The condition.')),
  operator: required(choice('The test.', ['In', 'NotIn'])),
  statusValues: required(textList('True, False or Unknown.')),
});

export const taintPolicySpec = object('Which taints follow which conditions.', {
  targetClusters: affinity,
  addOnConditions: list('The taints are added when all of these pass.', conditionTest),
  removeOnConditions: list('The taints are removed when all of these pass.', conditionTest),
  taints: required(list('The taints.', object('A taint.', taintFields))),
});

export interface Policy<Spec = unknown> extends KubeObject {
  spec: Spec;
  status?: CommonStatus;
}

export type PropagationPolicy = Policy<Infer<typeof propagationSpec>>;
export type OverridePolicy = Policy<Infer<typeof overrideSpec>>;
export type TaintPolicy = Policy<Infer<typeof taintPolicySpec>>;
export type Overriders = Infer<typeof overriders>;
