// Markdown as Prettier parses it, so that nothing in a code block is taken for a link, a heading or a table.
import type { ParserOptions } from 'prettier';
import { parsers } from 'prettier/plugins/markdown';

export interface MarkdownNode {
  type: string;
  value?: string;
  url?: string;
  children?: MarkdownNode[];
  position: { start: { line: number } };
}

export async function parseMarkdown(text: string): Promise<MarkdownNode> {
  return (await parsers.markdown.parse(text, {} as ParserOptions)) as MarkdownNode;
}

/** The nodes of these types, in reading order. */
export function nodesIn(node: MarkdownNode, ...types: string[]): MarkdownNode[] {
  const inner = (node.children ?? []).flatMap((child) => nodesIn(child, ...types));
  return types.includes(node.type) ? [node, ...inner] : inner;
}

export function textOf(node: MarkdownNode): string {
  return nodesIn(node, 'text', 'inlineCode')
    .map(({ value }) => value)
    .join('');
}
