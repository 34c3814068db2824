import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DOCKER_HUB, parseReference } from './reference.ts';

const digest = `sha256:${'ab'.repeat(32)}`;

test.each([
  ['job', { host: DOCKER_HUB, repository: 'library/job' }],
  ['job:5000', { host: DOCKER_HUB, repository: 'library/job', tag: '5000' }],
  ['team/job:1', { host: DOCKER_HUB, repository: 'team/job', tag: '1' }],
  ['docker.io/job', { host: DOCKER_HUB, repository: 'library/job' }],
  ['localhost/job', { host: 'localhost', repository: 'job' }],
  ['oci://Jars.Example:5000/a/b', { host: 'jars.example:5000', repository: 'a/b' }],
  [`[::1]:5000/job:V1@${digest}`, { host: '[::1]:5000', repository: 'job', tag: 'V1', digest }],
])('reads %s', (text, reference) => expect(parseReference(text)).toStrictEqual(reference));

test.each([
  '',
  'jars.example/',
  'jars.example/Job',
  'jars.example/job:',
  'jars.example/job@',
  'jars.example/job@sha256:abc',
  'jars.example/a/../b',
  'jars.example/job?x=1',
  'jars.example:70000/job',
  'user:secret@jars.example/job',
  'https://jars.example/job',
  'jars.example/job\n',
  `jars.example/job:${'a'.repeat(129)}`,
])('rejects %j', (text) => expect(parseReference(text)).toBeUndefined());

test('gives back the parts that a reference was made of', () => {
  const segment = fc.stringMatching(/^[a-z0-9]{1,5}((\.|_|__|--)[a-z0-9]{1,5})?$/);
  const parts = fc.record({
    host: fc.constantFrom('localhost', 'registry:5000', 'a.example', '127.0.0.1:1', '[::1]'),
    repository: fc.array(segment, { minLength: 1, maxLength: 4 }).map((path) => path.join('/')),
    tag: fc.option(fc.stringMatching(/^\w[\w.-]{0,20}$/), { nil: undefined }),
    digest: fc.constantFrom(digest, undefined),
  });
  fc.assert(
    fc.property(parts, (each) => {
      const text = `${each.host}/${each.repository}${each.tag ? `:${each.tag}` : ''}`;
      expect(parseReference(each.digest ? `${text}@${each.digest}` : text)).toEqual({ ...each });
    }),
    { seed: 1 },
  );
});
