// The kubelet expands `$(NAME)` and `$$` in a container's arguments and variables.
import type { IContainer } from 'kubernetes-models/v1';

export const literally = (text: string): string => text.replaceAll('$', '$$$$');

/** Text in which only the user's own variables expand. */
export function expandingOnly(
  { env = [], envFrom = [] }: Pick<IContainer, 'env' | 'envFrom'>,
  text: string,
): string {
  let names: Set<string> | undefined;
  const isDeclared = (name: string): boolean =>
    envFrom.length > 0 || (names ??= new Set(env.map((variable) => variable.name))).has(name);
  return text.replace(/\$\$|\$\((?:([A-Za-z_][\w.-]*)\))?/g, (match, name?: string) =>
    name && isDeclared(name) ? match : literally(match),
  );
}
