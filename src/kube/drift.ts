// Compares a cached object with the one that was rendered, to tell whether it needs a write.
import { isRecord } from '../schema/object.ts';
import { parseQuantity } from '../schema/quantity.ts';

/** The API server leaves zero values out of what it returns. */
function isZero(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isRecord(value) ? Object.values(value).every(isZero) : !value;
}

// Under these keys the server rewrites numbers: 1024Mi comes back as 1Gi, and 0.5 as 500m.
const QUANTITY_KEYS = new Set([
  'limits',
  'requests',
  'sizeLimit',
  'divisor',
  'minResources',
  'target',
  'tolerance',
]);

/**
 * Whether `live` holds everything that `wanted` says, allowing for the server's defaults and spelling. A pass
 * then needs no request. A wrong "no" costs only one apply that changes nothing.
 */
export function satisfies(live: unknown, wanted: unknown, isQuantity = false): boolean {
  if (live === wanted || wanted === undefined || wanted === null) return true;
  if (live === undefined || live === null) return isZero(wanted);
  if (Array.isArray(wanted)) {
    return (
      Array.isArray(live) &&
      live.length === wanted.length &&
      wanted.every((item, i) => satisfies(live[i], item))
    );
  }
  if (isRecord(wanted)) {
    if (!isRecord(live)) return false;
    for (const key in wanted)
      if (!satisfies(live[key], wanted[key], isQuantity || QUANTITY_KEYS.has(key))) return false;
    return true;
  }
  const amount = isQuantity ? parseQuantity(wanted) : undefined;
  return amount !== undefined && amount === parseQuantity(live);
}
