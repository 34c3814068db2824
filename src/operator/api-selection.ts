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
  const groups = apis.filter(isOptIn).map(({ group }) => group);
  return `--engines ${enginesOf(apis).join() || 'flink'}${groups.length > 0 ? ` --apis ${groups.join()}` : ''}`;
}

function checkNames({ engines, apis: groups }: ApiSettings, all: Api[]): void {
  const known: string[] = enginesOf(all);
  const unknown = engines.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Error(`--engines names "${unknown}", but the engines are ${known.join(', ')}`);
  const optional = all.filter(isOptIn);
  for (const group of groups) {
    const api = optional.find((each) => each.group === group);
    const choices = optional.map((each) => each.group).join(', ') || 'none';
    if (!api) throw new Error(`--apis names "${group}", but the optional APIs are ${choices}`);
    if (engines.length > 0 && !engines.includes(api.engine))
      throw new Error(`--apis names ${group}, which needs ${api.engine}; add that to --engines`);
  }
}

/** Throws if a setting names an engine or an API that does not exist. */
export function selectApis(settings: ApiSettings, all = APIS): SelectedApi[] {
  checkNames(settings, all);
  const { role, engines, apis: groups } = settings;
  return all.flatMap((api) => {
    if (groups.includes(api.group)) return { api, isRequired: true };
    if (engines.length > 0)
      return engines.includes(api.engine) && !isOptIn(api) ? { api, isRequired: true } : [];
    if (role === 'hub') return isOptIn(api) ? [] : { api, isRequired: false };
    return { api, isRequired: api.activation === 'always' };
  });
}

/** The APIs whose CRDs `crds` prints and `install-crds` installs. */
export const apisToInstall = (settings: ApiSettings, all = APIS): Api[] =>
  selectApis(settings, all).flatMap(({ api, isRequired }) => (isRequired || !isOptIn(api) ? api : []));

/** Other operators' setting keys. Every API's count, since the settings that choose APIs may be in the same file. */
export const FOREIGN_KEYS = APIS.flatMap(({ settingKeys }) => settingKeys ?? []);
