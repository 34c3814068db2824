import { isNamespaceName, NAMESPACE_RULE } from '../manifests/metadata.ts';
import { type OutputFormat, print, printObjects } from './output.ts';
import { validateManifests, type ManifestFlags } from './validate-manifests.ts';

/** Prints the objects that the manifests in `files` become, and returns the exit code. */
export async function render(
  files: string[],
  { output, ...flags }: { output: OutputFormat } & ManifestFlags,
): Promise<number> {
  if (flags.namespace !== undefined && !isNamespaceName(flags.namespace)) {
    print(process.stderr, `error: --namespace ${NAMESPACE_RULE}\n`);
    return 1;
  }
  const { errors, children } = await validateManifests(files, process.stderr, flags);
  // Print nothing after an error: partial output could be applied, or diffed, as if it were complete.
  if (errors > 0) return 1;
  printObjects(children, output);
  return 0;
}
