/** What a process holds once all that it worked on has been deleted. */
export interface ResourceUse {
  residentMib: number;
  /** After a full collection. */
  heapMib: number;
  sockets: number;
  series: string[];
  cpuSeconds: number;
}

/** The compiler goes on adding code to the heap, and the allocator seldom gives memory back. */
const GROWTH = { heapMib: 1.1, residentMib: 1.15 };
/** The pool keeps a connection for a minute after a burst. */
const SPARE_SOCKETS = 10;
/** A status code that had not been seen before is no leak, as there are only so many. */
const BOUNDED_SERIES = /^spillway_api_requests_total\{/;

/** Compares the last lap with the second. The first loads code and warms up. */
export function leaksIn(laps: ResourceUse[]): string[] {
  const [early, last] = [laps[1], laps.at(-1)];
  if (!early || !last || early === last) return ['there are too few laps to compare'];
  const leaks = (['heapMib', 'residentMib'] as const)
    .filter((key) => last[key] > early[key] * GROWTH[key])
    .map((key) => `${key} grew from ${early[key].toFixed(1)} to ${last[key].toFixed(1)}`);
  if (last.sockets > early.sockets + SPARE_SOCKETS)
    leaks.push(`sockets grew from ${early.sockets} to ${last.sockets}`);
  const added = last.series.filter((name) => !early.series.includes(name) && !BOUNDED_SERIES.test(name));
  if (added.length > 0) leaks.push(`${added.length} series were added, such as ${added[0]}`);
  return leaks;
}
