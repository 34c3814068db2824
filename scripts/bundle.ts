import { rm } from 'node:fs/promises';
import { build } from 'esbuild';

await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: { spillway: 'src/cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  // Each command loads only its own chunks.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Large, and only needed for kubeconfigs with exec or OIDC credentials.
  external: ['@kubernetes/client-node'],
  banner: {
    js: "import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
