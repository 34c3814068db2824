// Which version of Flink a cluster runs. Keys, commands and REST calls depend on it.

export interface FlinkVersion {
  major: number;
  minor: number;
  /** `guessed` is a custom image's tag, which may be the application's version; `unknown` assumes 1.20. */
  source: 'stated' | 'guessed' | 'unknown';
}

type Numbers = Pick<FlinkVersion, 'major' | 'minor'>;

/** Any minor release may move the files that a guard reads, as 2.3 moved the archives of ended jobs. */
export const NEWEST_TESTED: Numbers = { major: 2, minor: 3 };

export function parseVersion(text: string): Numbers | undefined {
  const match = /^v?([1-9])[._](\d{1,2})(?!\d)/.exec(text);
  return match ? { major: Number(match[1]), minor: Number(match[2]) } : undefined;
}

function wasReleased({ major, minor }: Numbers): boolean {
  return (major === 1 && minor >= 7 && minor <= 20) || major === 2;
}

/** The version that the user has stated, or else the one that the image's tag names. */
export function detectVersion(written: string | undefined, image: string): FlinkVersion {
  const stated = parseVersion(written ?? '');
  if (stated) return { ...stated, source: 'stated' };
  const [repository, tag = ''] = (image.split('@')[0]?.split('/').at(-1) ?? '').split(':');
  const named = /flink[-_]?(v?\d.*)/i.exec(tag)?.[1];
  const found = parseVersion(named ?? tag);
  if (!found || !wasReleased(found)) return { major: 1, minor: 20, source: 'unknown' };
  return { ...found, source: named || repository === 'flink' ? 'stated' : 'guessed' };
}

export function isAtLeast(version: Numbers, major: number, minor: number): boolean {
  return version.major === major ? version.minor >= minor : version.major > major;
}
