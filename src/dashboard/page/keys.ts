// The dashboard's keyboard shortcuts.
import { useLayoutEffect } from 'preact/hooks';
import { idOf, type WorkloadSummary } from '../../contracts/report.ts';
import type { Navigate, Route } from './route.ts';

export const FILTER_ID = 'filter';

const STEPS = new Map([
  ['ArrowDown', 1],
  ['j', 1],
  ['ArrowUp', -1],
  ['k', -1],
]);

export function useKeys(rows: WorkloadSummary[], { selected, q }: Route, navigate: Navigate): void {
  useLayoutEffect(() => {
    const filter = document.getElementById(FILTER_ID);
    function step(by: number): void {
      const index = rows.findIndex((row) => idOf(row) === selected);
      const next = rows[index < 0 ? 0 : index + by];
      if (next) navigate({ selected: idOf(next) });
    }
    /** Returns false for a key that is the browser's to handle. */
    function handle({ key, target }: KeyboardEvent): boolean {
      if (target === filter) {
        if (key === 'Escape') navigate({ q: '' });
        else if (key === 'Enter' || key === 'ArrowDown') navigate({ selected: rows[0] && idOf(rows[0]) });
        else return false;
        filter?.blur();
        return true;
      }
      const isInPanel = target instanceof Element && target.closest('aside') !== null;
      const by = STEPS.get(key);
      if (key === 'Escape') navigate(selected || !q ? { selected: undefined } : { q: '' });
      else if (target instanceof HTMLSelectElement) return false;
      else if (key === '/') filter?.focus();
      else if (by && !(isInPanel && key.startsWith('Arrow'))) step(by);
      else return false;
      return true;
    }
    function onKey(event: KeyboardEvent): void {
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      if (handle(event)) event.preventDefault();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}
