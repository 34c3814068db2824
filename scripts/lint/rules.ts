// The project's own lint rules, as an oxlint plugin.
import { dirname, join, relative } from 'node:path';
import { whyNotImportable } from './layers.ts';

interface Node {
  source?: { value?: unknown } | null;
}

interface RuleContext {
  cwd: string;
  filename: string;
  sourceCode: { text: string; getLocFromIndex(index: number): object };
  report(problem: { message: string; node?: Node; loc?: object }): void;
}

type Visitor = Record<string, (node: Node) => void>;

/** The groups that Spillway serves, or may come to. `spillway.dev` is also the prefix of its own labels. */
const API_GROUP =
  /(?<!:\/\/)(flinkoperator\.k8s\.io|flink\.apache\.org|banzaicloud\.io|strimzi\.io|spark\.apache\.org|sparkoperator\.k8s\.io|spillway\.dev(?=\/v\d|['"`]))/g;

function checkLayers(context: RuleContext): Visitor {
  const file = relative(context.cwd, context.filename);
  const check = (node: Node): void => {
    const specifier = node.source?.value;
    if (typeof specifier !== 'string' || !specifier.startsWith('.')) return;
    const message = whyNotImportable(file, join(dirname(file), specifier));
    if (message) context.report({ node, message });
  };
  return {
    ImportDeclaration: check,
    ImportExpression: check,
    TSImportType: check,
    ExportNamedDeclaration: check,
    ExportAllDeclaration: check,
  };
}

function checkApiGroups(context: RuleContext): Visitor {
  return {
    Program() {
      const { sourceCode } = context;
      for (const { 0: group, index } of sourceCode.text.matchAll(API_GROUP)) {
        const [start, end] = [index, index + group.length].map((at) => sourceCode.getLocFromIndex(at));
        const message = `An engine names no API group; get what has ${group} in it from the adapter in src/apis.`;
        context.report({ loc: { start, end }, message });
      }
    },
  };
}

export const plugin = {
  meta: { name: 'spillway' },
  rules: { layers: { create: checkLayers }, 'no-api-group': { create: checkApiGroups } },
};
