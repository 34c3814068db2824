// `make build`: bundles the command and the dashboard's page into dist/.
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { licensesOf } from './licenses.ts';

const ENTRY = 'spillway.js';

const { outputFiles, metafile } = await build({
  entryPoints: { spillway: 'src/cli/main.ts' },
  outdir: 'dist',
  write: false,
  bundle: true,
  // Each command loads only its own chunks.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  metafile: true,
  // This package's default entry reads a WebAssembly file from its own folder.
  alias: { '@platformatic/wasm-utils': '@platformatic/wasm-utils/bundled' },
  banner: {
    js: "import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
  },
  logLevel: 'warning',
});

// The dashboard's page. Its server reads these files when it starts, and no other command touches them.
const page = await build({
  entryPoints: ['main.tsx', 'page.css', 'page.html', 'page.svg'].map((file) => ({
    in: `src/dashboard/page/${file}`,
    out: 'page',
  })),
  outdir: 'dist',
  write: false,
  bundle: true,
  minify: true,
  metafile: true,
  format: 'esm',
  target: ['chrome123', 'firefox128', 'safari17.5'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  logLevel: 'warning',
});

// A test may be starting from dist just now, so each file appears whole, and the entry after its chunks.
const files = [...outputFiles, ...page.outputFiles].map(({ path, contents }) => ({
  name: basename(path),
  contents,
}));
await mkdir('dist', { recursive: true });
const earlier = (await readdir('dist')).filter((name) => name.endsWith('.js'));
for (const { name, contents } of files.toSorted(
  (a, b) => Number(a.name === ENTRY) - Number(b.name === ENTRY),
)) {
  const draft = join('dist', `${name}.${process.pid}`);
  await writeFile(draft, contents, { mode: name === ENTRY ? 0o755 : 0o644 });
  await rename(draft, join('dist', name));
}
for (const name of earlier) {
  if (!files.some((file) => file.name === name)) await rm(join('dist', name), { force: true });
}
const inputs = Object.keys({ ...metafile.inputs, ...page.metafile.inputs });
await writeFile(join('dist', 'LICENSES.txt'), await licensesOf(inputs));
