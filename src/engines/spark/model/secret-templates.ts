// The secrets in the variables and commands of a pod template's containers.
import type { IContainer } from 'kubernetes-models/v1';
import type { PodTemplate } from '../../../schema/embedded.ts';
import { isRecord } from '../../../schema/object.ts';
import { withSecretsMoved } from '../../../schema/secrets/secret-variables.ts';

export interface MovedTemplate {
  /** The template with references to the Secret, or the very one that was given if it had no secrets. */
  template: PodTemplate | undefined;
  /** What the Secret must hold, by keys that start with the role and a dot. */
  values: Record<string, string>;
}

const isText = (value: unknown): boolean => typeof value === 'string';
const isListOf = (list: unknown, isItem: (item: unknown) => boolean): boolean =>
  list === undefined || (Array.isArray(list) && list.every(isItem));

/** A container may be malformed: CRDs do not check init containers, and even a refused spec needs a digest. */
const isWellFormed = (container: unknown): boolean =>
  isRecord(container) &&
  isListOf(container.command, isText) &&
  isListOf(container.args, isText) &&
  isListOf(container.env, (each) => isRecord(each) && isText(each.name) && isText(each.value ?? ''));

export function moveSecrets(template: PodTemplate | undefined, role: string, secretName = ''): MovedTemplate {
  const values = {};
  const move = <T extends Partial<IContainer>>(container: T): T =>
    isWellFormed(container) ? withSecretsMoved(container, { secretName, prefix: role, values }) : container;
  const { initContainers, containers } = template?.spec ?? {};
  const spec = {
    ...template?.spec,
    ...(Array.isArray(initContainers) && { initContainers: initContainers.map(move) }),
    ...(containers && { containers: containers.map(move) }),
  };
  return { template: Object.keys(values).length > 0 ? { ...template, spec } : template, values };
}

export const hasTemplateSecrets = (template: PodTemplate | undefined): boolean =>
  moveSecrets(template, '').template !== template;

const holdsSecret = (container: Partial<IContainer>): boolean =>
  hasTemplateSecrets({ spec: { containers: [container] } });

/** Names the variables and commands that show a secret, for a message. */
export function secretsShownBy({ initContainers = [], containers = [] }: PodTemplate['spec'] = {}): string[] {
  const places = [...initContainers, ...containers].flatMap(({ name, env = [], command, args }) => [
    ...env.filter((variable) => holdsSecret({ env: [variable] })).map((variable) => variable.name),
    ...(holdsSecret({ command, args }) ? [`a password in the command of ${name ?? 'a container'}`] : []),
  ]);
  return [...new Set(places)];
}
