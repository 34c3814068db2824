import { distance } from 'fastest-levenshtein';

const fold = (word: string): string =>
  word
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[-_\s]/g, '');

/** The candidate that `word` is most likely a typo for. Case, dashes and underscores cost nothing. */
export function closest(word: string, candidates: readonly string[], maxEdits?: number): string | undefined {
  const folded = fold(word);
  let limit = maxEdits ?? (folded.length < 4 ? 1 : Math.max(2, Math.floor(folded.length / 4)));
  let best: string | undefined;
  for (const candidate of candidates) {
    const other = fold(candidate);
    if (Math.abs(other.length - folded.length) > limit) continue;
    const edits = distance(folded, other);
    if (edits > limit) continue;
    best = candidate;
    limit = edits - 1;
  }
  return best;
}
