// Escapes text for a container's arguments and variables, where the kubelet expands `$(NAME)` and `$$`.
import type { IContainer } from 'kubernetes-models/v1';

export const literally = (text: string): string => text.replaceAll('$', '$$$$');

/** Returns a function that escapes all but the container's own variables, including any added to `env` later. */
export function expandingOnly({
  env = [],
  envFrom = [],
}: Pick<IContainer, 'env' | 'envFrom'>): (text: string) => string {
  const names = new Set<string>();
  let count = 0;
  return (text) => {
    for (const { name } of env.slice(count)) names.add(name);
    count = env.length;
    return text.replace(/\$\$|\$\((?:([A-Za-z_][\w.-]*)\))?/g, (match, name?: string) =>
      name && (envFrom.length > 0 || names.has(name)) ? match : literally(match),
    );
  };
}
