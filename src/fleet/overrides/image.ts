// Edits the registry, repository or tag of an image reference.
import type { Overriders } from '../model/policies.ts';

export type ImageEdit = NonNullable<Overriders['imageOverrider']>[number];

const MAX_LENGTH = 1024;
const REFERENCE = /^(?:([^/]*[.:][^/]*|localhost)\/)?([^:@]+)(?::([^@]+))?(?:@(.+))?$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^[a-z][\w+.-]*:[\da-f]{32,}$/i;

export function editImage(image: string, { component, operator, value = '' }: ImageEdit): string {
  const match = image.length <= MAX_LENGTH && REFERENCE.exec(image);
  if (!match) throw new Error('the field does not hold an image reference');
  let [, registry = '', repository = '', tag = '', digest = ''] = match;
  const edited = (old: string): string => ({ add: old + value, replace: value, remove: '' })[operator];
  if (component === 'Registry') registry = edited(registry);
  else if (component === 'Repository') repository = edited(repository);
  else if (operator === 'remove') [tag, digest] = ['', tag && digest];
  else {
    const version = edited(tag || digest);
    if (!TAG.test(version) && !DIGEST.test(version))
      throw new Error('the value gives neither a tag nor a digest');
    [tag, digest] = TAG.test(version) ? [version, ''] : ['', version];
  }
  return `${registry && `${registry}/`}${repository}${tag && `:${tag}`}${digest && `@${digest}`}`;
}
