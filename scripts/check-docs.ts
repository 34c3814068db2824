// Fails if a relative link in the Markdown leads nowhere, or if the troubleshooting page and the code differ in their reasons.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { REASONS } from '../src/schema/reasons.ts';
import { brokenLinks } from './docs/links.ts';
import { reasonProblems } from './docs/reasons.ts';
import { parseMarkdown, type MarkdownNode } from './docs/syntax.ts';

const TROUBLESHOOTING = 'docs/troubleshooting.md';

function filesIn(directory: string): string[] {
  return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    if (/^(\..*|node_modules|dist)$/.test(entry.name)) return [];
    const path = posix.join(directory, entry.name);
    return entry.isDirectory() ? filesIn(path) : [path];
  });
}

const read = (path: string): string => readFileSync(path, 'utf8');

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const pages = new Map<string, MarkdownNode>();
for (const path of filesIn('.')) if (path.endsWith('.md')) pages.set(path, await parseMarkdown(read(path)));
const source = filesIn('src')
  .filter((path) => !path.endsWith('.test.ts') && path !== 'src/schema/reasons.ts')
  .map(read)
  .join('\n');

const problems = [
  ...brokenLinks(pages, existsSync),
  ...reasonProblems(REASONS, await parseMarkdown(read(TROUBLESHOOTING)), source).map(
    (problem) => `${TROUBLESHOOTING}: ${problem}`,
  ),
];
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
