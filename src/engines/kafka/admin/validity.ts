import type { Socket } from 'node:net';
import { TLSSocket, type DetailedPeerCertificate } from 'node:tls';

/** The time at which the first certificate in the broker's chain expires. */
export function validUntil(socket: Socket, now: number): number {
  if (!(socket instanceof TLSSocket)) return Infinity;
  const chain = new Set<DetailedPeerCertificate>([socket.getPeerCertificate(true)]);
  for (const { issuerCertificate } of chain) if (issuerCertificate) chain.add(issuerCertificate);
  // A certificate that has expired already played no part in the handshake.
  return Math.min(...[...chain].map((cert) => Date.parse(cert.valid_to)).filter((end) => end > now));
}
