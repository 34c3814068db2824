// What each part of src/ may import. Whatever is not listed is forbidden, so a new folder needs a row.
// A name is a folder or a file under src/, and `*` stands for any one folder.

const BASE = ['schema', 'manifests', 'kube', 'runtime', 'contracts'];

const LAYERS: Record<string, string[]> = {
  schema: [],
  manifests: ['schema'],
  kube: ['schema'],
  // Jobs' pods run the next two, and should not load the Kubernetes client.
  jars: ['schema', 'kube/backoff.ts', 'kube/deadline.ts', 'kube/errors.ts', 'kube/transport.ts'],
  guard: ['schema', 'kube/backoff.ts', 'kube/deadline.ts', 'kube/errors.ts', 'jars'],
  runtime: ['schema', 'manifests', 'kube', 'jars/host-rules.ts'],
  contracts: ['schema', 'kube', 'runtime'],
  'engines/flink': [...BASE, 'jars', 'guard'],
  'engines/*': BASE,
  'apis/index.ts': ['schema', 'contracts', 'apis/*'],
  'apis/*': [...BASE, 'jars', 'engines/*'],
  // The hub knows an engine only through its interpreters.
  fleet: BASE,
  view: [...BASE, 'apis/index.ts', 'fleet'],
  preview: [...BASE, 'apis/index.ts', 'fleet'],
  migrate: BASE,
  dashboard: ['schema', 'contracts', 'view'],
  operator: [...BASE, 'apis/index.ts', 'fleet'],
  cli: [
    ...BASE,
    'jars',
    'guard',
    'engines/flink/operations',
    'engines/flink/checks/lifecycle.ts',
    'apis/index.ts',
    'fleet',
    'view',
    'preview',
    'migrate',
    'dashboard',
    'operator',
  ],
};

/** The part of `path` that `name` covers, such as `src/apis/koperator` for `apis/*`. */
function coveredBy(name: string, path: string): string | undefined {
  return new RegExp(`^src/${name.replace('*', '[^/.]+')}(?=/|$)`).exec(path)?.[0];
}

/** Undefined if `file` may import `target`. Both are paths from the repository's root. */
export function whyNotImportable(file: string, target: string): string | undefined {
  if (target === 'package.json') return undefined;
  for (const [name, allowed] of Object.entries(LAYERS)) {
    const own = coveredBy(name, file);
    if (!own) continue;
    if (target.startsWith(`${own}/`) || allowed.some((each) => coveredBy(each, target))) return undefined;
    return `${own} may import only ${['itself', ...allowed].join(', ')}; see scripts/lint/layers.ts.`;
  }
  return `${file} is in no layer; add its folder to scripts/lint/layers.ts.`;
}
