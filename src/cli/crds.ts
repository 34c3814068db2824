import { apisToInstall } from '../operator/api-selection.ts';
import { toCrd, type Crd } from '../schema/crd.ts';
import { FLEET_KINDS } from '../fleet/model/kinds.ts';
import { definitionsOf } from '../operator/kinds.ts';
import type { Settings } from '../runtime/settings/settings.ts';
import { type OutputFormat, printObjects } from './output.ts';

/** The CRDs that a role needs for the chosen engines and APIs. */
export function crdsFor(settings: Settings): Crd[] {
  const kinds = definitionsOf(apisToInstall(settings));
  return [...kinds, ...(settings.role === 'hub' ? FLEET_KINDS : [])].map(toCrd);
}

/** Returns the exit code. */
export function printCrds(settings: Settings, output: OutputFormat): number {
  printObjects(crdsFor(settings), output);
  return 0;
}
