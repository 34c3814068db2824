// Which parts of a spec belong in a Secret, and the Secret objects that hold them.
import type { Secret } from '../../../kube/objects.ts';
import { isRecord, type Labels } from '../../../schema/object.ts';
import { isSecretName } from '../../../schema/secrets/secret-names.ts';
import {
  findSpecTexts,
  isSecretMember,
  isSecretSetting,
  secretArgumentsIn,
} from '../../../schema/secrets/secrets.ts';
import { mainContainerOf, mainPodOf, type ClusterModel } from './cluster.ts';

export const holdsSecrets = (spec: unknown): boolean => findSpecTexts(spec).secrets.length > 0;

/** A copy of the value in which every text that is or holds a secret is empty. */
export function withoutSecrets(value: unknown): unknown {
  if (Array.isArray(value)) {
    const isCommand = value.every((item) => typeof item === 'string');
    const secret = new Set(isCommand ? secretArgumentsIn(value) : []);
    return value.map((item, index) => (secret.has(index) ? '' : withoutSecrets(item)));
  }
  if (!isRecord(value)) return holdsSecrets(value) ? '' : value;
  return Object.fromEntries(
    Object.keys(value).map((key) => [key, isSecretMember(value, key) ? '' : withoutSecrets(value[key])]),
  );
}

/** Whether the kubelet fills a secret into this argument, for a `$(NAME)`. */
export function expandsSecret(model: ClusterModel, argument: string): boolean {
  const { env = [], envFrom = [] } = mainContainerOf(mainPodOf(model));
  return [...argument.matchAll(/\$\(([\w.-]+)\)/g)].some(([, name = '']) => {
    const variable = env.findLast((each) => each.name === name);
    if (!variable) return isSecretName(name) && envFrom.some(({ secretRef }) => secretRef);
    return variable.valueFrom?.secretKeyRef !== undefined || isSecretSetting(name, variable.value ?? '');
  });
}

export function renderSecret(name: string, labels: Labels, texts: Record<string, string>): Secret {
  const data = Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString('base64')]);
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name, labels }, data: Object.fromEntries(data) };
}

export function bytesIn({ data = {} }: Secret, key: string): Buffer | undefined {
  return Object.hasOwn(data, key) ? Buffer.from(data[key] ?? '', 'base64') : undefined;
}
