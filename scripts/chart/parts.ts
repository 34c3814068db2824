import { APIS } from '../../src/apis/index.ts';
import type { Api } from '../../src/contracts/api.ts';
import { enginesOf, isOptIn } from '../../src/operator/api-selection.ts';

/** What the chart's values switch on one by one: each engine with its default APIs, and each opt-in API by its name. */
export function chartParts(all = APIS): { name: string; apis: Api[] }[] {
  return [
    ...enginesOf(all).map((name) => ({
      name,
      apis: all.filter((api) => api.engine === name && !isOptIn(api)),
    })),
    ...all.filter(isOptIn).map((api) => ({ name: api.name, apis: [api] })),
  ];
}
