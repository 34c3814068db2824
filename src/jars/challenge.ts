/** Each scheme of a WWW-Authenticate header with its parameters. Schemes and names are in lower case. */
export function parseChallenges(header: string): Map<string, Map<string, string>> {
  const challenges = new Map<string, Map<string, string>>();
  let parameters = new Map<string, string>();
  for (const match of header.matchAll(/([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g)) {
    const [, name = '', quoted, bare] = match;
    const value = quoted?.replaceAll(/\\(.)/g, '$1') ?? bare;
    if (value === undefined) challenges.set(name.toLowerCase(), (parameters = new Map()));
    else parameters.set(name.toLowerCase(), value);
  }
  return challenges;
}
