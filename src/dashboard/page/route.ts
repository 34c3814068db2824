// Everything that the user has chosen is in the address, as in #/flinkcluster/shop/orders?member=east.
import { useEffect, useState } from 'preact/hooks';

export const FILTERS = ['q', 'health', 'kind', 'namespace', 'member'] as const;
const PARAMETERS = [...FILTERS, 'sort'] as const;

export type Route = Partial<Record<(typeof PARAMETERS)[number] | 'selected', string>>;
export type Navigate = (change: Route) => void;

function readRoute(): Route {
  const [, selected, query] = /^#\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const given = new URLSearchParams(query);
  const pairs = PARAMETERS.map((name) => [name, given.get(name) || undefined]);
  return { ...(Object.fromEntries(pairs) as Route), selected: selected || undefined };
}

export function linkTo(route: Route): string {
  const query = new URLSearchParams();
  for (const name of PARAMETERS) if (route[name]) query.set(name, route[name]);
  return `#/${route.selected ?? ''}${query.size > 0 ? `?${query}` : ''}`;
}

/** Links add to the history. Typing and arrow keys would flood it, so they replace its last entry. */
export function useRoute(): [Route, Navigate] {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => {
    const follow = (): void => setRoute(readRoute());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const navigate: Navigate = (change) => {
    history.replaceState(null, '', linkTo({ ...readRoute(), ...change }));
    setRoute(readRoute());
  };
  return [route, navigate];
}
