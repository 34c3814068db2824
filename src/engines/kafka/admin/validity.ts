import type { Socket } from 'node:net';
import { TLSSocket, type DetailedPeerCertificate } from 'node:tls';

/** When the broker would no longer pass the handshake that it has just passed. */
export function validUntil(socket: Socket, now: number): number {
  if (!(socket instanceof TLSSocket)) return Infinity;
  const chain = new Set<DetailedPeerCertificate>([socket.getPeerCertificate(true)]);
  for (const { issuerCertificate } of chain) if (issuerCertificate) chain.add(issuerCertificate);
  // One that has expired already played no part in it.
  return Math.min(...[...chain].map((cert) => Date.parse(cert.valid_to)).filter((end) => end > now));
}
