// The compiler keeps the code from giving a reason that is not in src/schema/reasons.ts. This holds that
// list to the page, and to the code.
import { nodesIn, textOf, type MarkdownNode } from './syntax.ts';

/** The names in the first column of each table that is headed "Reason". */
function reasonsIn(page: MarkdownNode): string[] {
  return nodesIn(page, 'table').flatMap((table) => {
    const [head, ...cells] = nodesIn(table, 'tableRow').flatMap(({ children }) => children?.[0] ?? []);
    if (!head || textOf(head) !== 'Reason') return [];
    return cells.flatMap((cell) => nodesIn(cell, 'inlineCode').map(textOf));
  });
}

/** `source` is the code that could give a reason, without the list itself. */
export function reasonProblems(listed: readonly string[], page: MarkdownNode, source: string): string[] {
  const explained = new Set(reasonsIn(page));
  // A Spark state is a key; any other reason is a string.
  const isGiven = (reason: string): boolean => new RegExp(`'${reason}'|^ +${reason}: '`, 'm').test(source);
  return [
    ...listed.filter((reason) => !explained.has(reason)).map((reason) => `${reason} has no row; add one`),
    ...[...explained]
      .filter((reason) => !listed.includes(reason))
      .map((reason) => `${reason} is not in src/schema/reasons.ts; remove its row`),
    ...listed
      .filter((reason) => !isGiven(reason))
      .map((reason) => `no code gives ${reason}; remove its row, and take it out of src/schema/reasons.ts`),
  ];
}
