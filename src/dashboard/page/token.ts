// The server's token. It is kept in local storage, which belongs to one port. A cookie would also go to any
// other user's server on this machine.
import { TOKEN_PARAMETER, TOKEN_PATH } from '../protocol.ts';

const KEY = 'spillway-token';
const CHECK_MS = 5000;

/** The token, in a browser that refuses local storage. */
let unstored: string | undefined;

/** The token is read for each request, so that an open page takes up the token that another tab has stored. */
function currentToken(): string {
  try {
    return unstored ?? localStorage.getItem(KEY) ?? '';
  } catch {
    return '';
  }
}

export function fetchWithToken(path: string, signal: AbortSignal, token = currentToken()): Promise<Response> {
  return fetch(path, { signal, headers: { authorization: `Bearer ${encodeURIComponent(token)}` } });
}

/** Moves the token out of the address. An outdated one, as from a bookmark, does not replace the stored one. */
export async function takeTokenFromAddress(): Promise<void> {
  const token = new URLSearchParams(location.search).get(TOKEN_PARAMETER);
  if (token === null) return;
  history.replaceState(null, '', location.pathname + location.hash);
  const answer = await fetchWithToken(TOKEN_PATH, AbortSignal.timeout(CHECK_MS), token).catch(
    () => undefined,
  );
  if (answer?.status === 401) return;
  try {
    localStorage.setItem(KEY, token);
  } catch {
    unstored = token;
  }
}
