import { describe, expect, test } from 'vitest';
import { brokenLinks } from './links.ts';
import { reasonProblems } from './reasons.ts';
import { parseMarkdown } from './syntax.ts';

describe('links', () => {
  const OTHER = "# The guard's `spec.job[]`\n\n## Ready\n\n## Ready\n\n```sh\n# comment\n```\n";
  const check = async (text: string) =>
    brokenLinks(
      new Map([
        ['docs/a.md', await parseMarkdown(`# Own\n\n${text}\n`)],
        ['docs/b.md', await parseMarkdown(OTHER)],
      ]),
      (path) => ['docs/a.md', 'docs/b.md', 'LICENSE'].includes(path),
    );

  test.each([
    '[x](b.md) [x](../LICENSE) [x](/LICENSE) [x](#own) [x](https://example.com/c.md)',
    '[x](b.md#the-guards-specjob) [x](b.md#ready) [x](b.md#ready-1)',
    '`[x](c.md)`\n\n```\n[x](c.md)\n```',
  ])('%j passes', async (text) => {
    expect(await check(text)).toEqual([]);
  });

  test.each([
    ['[x](c.md)', 'docs/a.md:3: there is no docs/c.md'],
    ['![x](c.png)', 'docs/a.md:3: there is no docs/c.png'],
    ['[x]: c.md', 'docs/a.md:3: there is no docs/c.md'],
    ['| A |\n| - |\n| [x](c.md) |', 'docs/a.md:5: there is no docs/c.md'],
    ['[x](#ready)', 'docs/a.md:3: docs/a.md has no heading for #ready'],
    ['[x](b.md#ready-2)', 'docs/a.md:3: docs/b.md has no heading for #ready-2'],
    ['[x](b.md#comment)', 'docs/a.md:3: docs/b.md has no heading for #comment'],
  ])('%j fails', async (text, problem) => {
    expect(await check(text)).toEqual([problem]);
  });
});

describe('reasons', () => {
  const PAGE =
    '| Reason | Cause |\n| - | - |\n| `Up`, `Down` | Not `Lost` |\n\n| State |\n| - |\n| `Lost` |\n';
  const SOURCE = "ready('Up');\nconst STAGES = {\n  Down: 'ended',\n};\nstalled('Lost');";

  test.each([
    [['Up', 'Down'], SOURCE, []],
    [['Up', 'Down', 'Lost'], SOURCE, ['Lost has no row']],
    [['Up'], SOURCE, ['Down is not in src/schema/reasons.ts']],
    [['Up', 'Down'], "ready('Up'); // Down", ['no code gives Down']],
  ])('%j', async (listed, source, problems) => {
    expect(reasonProblems(listed, await parseMarkdown(PAGE), source)).toEqual(
      problems.map((problem) => expect.stringContaining(problem)),
    );
  });
});
