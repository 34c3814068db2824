// Takes passwords out of a pod's variables and arguments, and has the kubelet put them back from a Secret.
// Every container gets the same text as it would have.
import type { IContainer, IEnvVar, IPodSpec } from 'kubernetes-models/v1';
import { isSecretSetting, secretArgumentsIn } from './secrets.ts';

/** The Secret that the moved values go into. */
export interface SecretSink {
  secretName: string;
  /** Starts each key, and tells one pod from another. */
  prefix: string;
  /** The Secret's values by key, which the move adds to. */
  values: Record<string, string>;
}

/** What the kubelet rewrites in a variable or an argument. */
const EXPANDED = /(\$\$|\$\([^)]*\))/;
const REFERENCE = /^\$\([A-Za-z_][\w.-]*\)$/;
/** A variable's name that can be part of a Secret's key. */
const FITS_KEY = /^[\w.-]{1,100}$/;

interface Part {
  text: string;
  isReference: boolean;
}

/** The kubelet does not expand a value from a Secret, so `$(NAME)` must stay in the pod, and `$$` be undone. */
function partsOf(written: string): Part[] {
  const parts: Part[] = [];
  for (const piece of written.split(EXPANDED).filter(Boolean)) {
    const part = { text: piece === '$$' ? '$' : piece, isReference: REFERENCE.test(piece) };
    const last = parts.at(-1);
    if (last && !last.isReference && !part.isReference) last.text += part.text;
    else parts.push(part);
  }
  return parts;
}

export function withSecretsMoved<T extends Partial<IContainer>>(container: T, sink: SecretSink): T {
  const env: IEnvVar[] = [];
  let count = 0;
  function store(name: string, text: string): void {
    // A variable may be set twice, and those in between see its first value.
    const isKey = FITS_KEY.test(name) && !env.some((each) => each.name === name);
    const key = [sink.prefix, container.name, isKey ? name : env.length].join('.');
    sink.values[key] = text;
    env.push({ name, valueFrom: { secretKeyRef: { name: sink.secretName, key } } });
  }
  function referenceTo({ text, isReference }: Part): string {
    if (isReference) return text;
    const name = `SPILLWAY_SECRET_${++count}`;
    store(name, text);
    return `$(${name})`;
  }

  for (const variable of container.env ?? []) {
    const { name, value } = variable;
    const parts = value && isSecretSetting(name, value) ? partsOf(value) : [];
    const [first] = parts;
    if (!first) env.push(variable);
    else if (parts.length === 1 && !first.isReference) store(name, first.text);
    else env.push({ name, value: parts.map(referenceTo).join('') });
  }

  const { command = [], args = [] } = container;
  const line = [...command, ...args];
  const secret = new Set(secretArgumentsIn(line));
  const words = line.map((word, i) => (secret.has(i) ? partsOf(word).map(referenceTo).join('') : word));
  return {
    ...container,
    ...(env.length > 0 && { env }),
    ...(container.command && { command: words.slice(0, command.length) }),
    ...(container.args && { args: words.slice(command.length) }),
  };
}

export function podWithSecretsMoved(pod: IPodSpec, sink: SecretSink): IPodSpec {
  const move = (container: IContainer): IContainer => withSecretsMoved(container, sink);
  return { ...pod, initContainers: pod.initContainers?.map(move), containers: pod.containers.map(move) };
}

export function showsSecrets(pod: IPodSpec): boolean {
  const values = {};
  podWithSecretsMoved(pod, { secretName: '', prefix: '', values });
  return Object.keys(values).length > 0;
}
