// Which APIs the settings `--role`, `--engines` and `--apis` switch on.
import { APIS } from '../apis/index.ts';
import type { Api } from '../contracts/api.ts';
import type { Settings } from '../runtime/settings/settings.ts';

export type ApiSettings = Pick<Settings, 'role' | 'engines' | 'apis'>;

export interface SelectedApi {
  api: Api;
  /** A missing CRD is an error. Otherwise the API is in use only while its CRDs are there. */
  isRequired: boolean;
}

export const isOptIn = ({ activation }: Api): boolean => activation === 'opt-in';

export const enginesOf = (apis: Api[]): Api['engine'][] => [...new Set(apis.map(({ engine }) => engine))];

/** The flags that select these APIs. */
export function flagsFor(apis: Api[]): string {
  const names = apis.filter(isOptIn).map(({ name }) => name);
  return `--engines ${enginesOf(apis).join() || 'flink'}${names.length > 0 ? ` --apis ${names.join()}` : ''}`;
}

function checkNames({ engines, apis: names }: ApiSettings, all: Api[]): void {
  const known: string[] = enginesOf(all);
  const unknown = engines.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Error(`--engines names "${unknown}", but the engines are ${known.join(', ')}`);
  for (const name of names) {
    const api = all.find((each) => each.name === name);
    if (!api)
      throw new Error(`--apis names "${name}", but the APIs are ${all.map((each) => each.name).join(', ')}`);
    if (engines.length > 0 && !engines.includes(api.engine))
      throw new Error(`--apis names ${name}, which needs ${api.engine}; add that to --engines`);
  }
}

/** Throws if a setting names an engine or an API that does not exist. */
export function selectApis(settings: ApiSettings, all = APIS): SelectedApi[] {
  checkNames(settings, all);
  const { role, engines, apis: names } = settings;
  return all.flatMap((api) => {
    if (names.includes(api.name)) return { api, isRequired: true };
    if (isOptIn(api)) return [];
    if (engines.length > 0) return engines.includes(api.engine) ? { api, isRequired: true } : [];
    return { api, isRequired: role !== 'hub' && api.activation === 'always' };
  });
}

/** The APIs whose CRDs `crds` prints and `install-crds` installs. */
export const apisToInstall = (settings: ApiSettings, all = APIS): Api[] =>
  selectApis(settings, all).map(({ api }) => api);

/** Has every API read what the settings give it, and returns their warnings. */
export async function configureApis(settings: Settings): Promise<string[]> {
  return (await Promise.all(APIS.map(async (api) => (await api.configure?.(settings)) ?? []))).flat();
}

/** Other operators' setting keys. Every API's count, since the settings that choose APIs may be in the same file. */
export const FOREIGN_KEYS = APIS.flatMap(({ settingKeys }) => settingKeys ?? []);
