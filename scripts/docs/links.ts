import { posix } from 'node:path';
import { anchorOf } from '../reference/markdown.ts';
import { nodesIn, textOf, type MarkdownNode } from './syntax.ts';

/** A repeated heading gets a number, as on GitHub. */
function anchorsIn(page: MarkdownNode): Set<string> {
  const anchors = new Set<string>();
  for (const heading of nodesIn(page, 'heading')) {
    const base = anchorOf(textOf(heading));
    let anchor = base;
    for (let count = 1; anchors.has(anchor); count++) anchor = `${base}-${count}`;
    anchors.add(anchor);
  }
  return anchors;
}

/** The relative links that lead nowhere. All paths are from the repository's root. */
export function brokenLinks(pages: Map<string, MarkdownNode>, exists: (path: string) => boolean): string[] {
  const anchors = new Map([...pages].map(([path, page]) => [path, anchorsIn(page)]));
  return [...pages].flatMap(([path, page]) =>
    nodesIn(page, 'link', 'image', 'definition').flatMap(({ url = '', position }) => {
      if (/^[a-z][a-z\d+.-]*:/i.test(url)) return [];
      const [file, anchor] = url.split('#').map(decodeURIComponent);
      const target = file ? posix.join(file.startsWith('/') ? '.' : posix.dirname(path), file) : path;
      const place = `${path}:${position.start.line}`;
      if (target.startsWith('../') || !exists(target)) return [`${place}: there is no ${target}`];
      const isLost = anchor !== undefined && anchors.get(target)?.has(anchor) === false;
      return isLost ? [`${place}: ${target} has no heading for #${anchor}`] : [];
    }),
  );
}
