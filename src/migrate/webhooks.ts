// Tells the other operator's admission webhooks from those of others, such as a policy engine.
import { blocker, difference } from '../contracts/former-operator.ts';
import type { Service } from '../kube/objects.ts';
import { matchesLabels } from '../schema/labels.ts';
import { keyOf, type KubeObject } from '../schema/object.ts';
import { about, type Migration, type Note, type Observation, type WebhookConfiguration } from './model.ts';

type Webhook = NonNullable<WebhookConfiguration['webhooks']>[number];

export const namesGroup = ({ rules = [] }: Webhook, groups: string[]): boolean =>
  rules.some(({ apiGroups = [] }) => apiGroups.some((group) => groups.includes(group)));

const serviceOf = ({ clientConfig: { service } }: Webhook, { services }: Observation): Service | undefined =>
  service && services.find(({ metadata }) => keyOf(metadata) === keyOf(service));

function isServedByOperator(webhook: Webhook, seen: Observation): boolean {
  const service = serviceOf(webhook, seen);
  const matchLabels = service?.spec.selector;
  if (!matchLabels) return false;
  return seen.operator.deployments.some(
    ({ metadata, spec }) =>
      metadata.namespace === service.metadata.namespace &&
      matchesLabels({ matchLabels }, spec.template.metadata?.labels),
  );
}

/** The configurations that the user has named, and those whose every webhook calls the operator's pods. */
export const findOperatorWebhooks = ({ named }: Migration, seen: Observation): KubeObject[] =>
  seen.webhooks.filter(
    ({ metadata, webhooks = [] }) =>
      named.webhooks.includes(metadata.name) || webhooks.every((each) => isServedByOperator(each, seen)),
  );

export function checkWebhooks(migration: Migration, seen: Observation): Note[] {
  const known = findOperatorWebhooks(migration, seen);
  const wouldRefuseWrites = (webhook: Webhook): boolean =>
    webhook.failurePolicy !== 'Ignore' &&
    webhook.clientConfig.service !== undefined &&
    (!serviceOf(webhook, seen) || isServedByOperator(webhook, seen));
  const remedy = "if all of it is the operator's, name it with --webhook";
  const unknown = migration.named.webhooks.filter(
    (name) => ![...seen.webhooks, ...seen.saved].some(({ metadata }) => metadata.name === name),
  );
  return [
    ...unknown.flatMap((name) =>
      about(`--webhook ${name}`, blocker('there is no such webhook configuration')),
    ),
    ...seen.webhooks
      .filter((each) => !known.includes(each))
      .flatMap((each) =>
        about(
          each,
          each.webhooks?.some(wouldRefuseWrites)
            ? blocker(`would refuse writes, with nothing to answer it; ${remedy}, or else edit it`)
            : difference(`sees these kinds too, and is left alone; ${remedy}`),
        ),
      ),
  ];
}
