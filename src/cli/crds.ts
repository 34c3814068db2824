import { toCrd, type Crd } from '../schema/crd.ts';
import { FLEET_KINDS } from '../fleet/model/kinds.ts';
import { enginesNamed } from '../operator/kinds.ts';
import type { Settings } from '../runtime/settings/settings.ts';
import { type OutputFormat, printObjects } from './output.ts';

/** The CRDs that a role needs for these engines. */
export function crdsFor({ role, engines }: Settings): Crd[] {
  const kinds = enginesNamed(engines).flatMap((engine) => engine.kinds);
  return [...kinds, ...(role === 'hub' ? FLEET_KINDS : [])].map(toCrd);
}

/** Returns the exit code. */
export function printCrds(settings: Settings, output: OutputFormat): number {
  printObjects(crdsFor(settings), output);
  return 0;
}
