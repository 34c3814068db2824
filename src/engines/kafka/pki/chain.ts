// What lies above an intermediate CA. Clients need it; brokers must not trust it, since a company's root would
// let in every certificate of that company.
import { expiryOf, isSignedBy, splitBundle } from './pem.ts';

/** A key of the brokers' Secret, so that users still get an old CA's root once the CA's own Secret holds the next. */
export const ISSUERS_KEY = 'issuers.crt';

export interface CertificateChain {
  cert: string;
  /** The certificate's issuer, that one's issuer, and so on, as far as they are known. */
  issuers: string[];
}

const isRoot = (cert: string): boolean => isSignedBy(cert, cert);

/** A certificate's issuers among the candidates, from the nearest to the root. The candidates may be in any order. */
export function issuersOf(cert: string, candidates: string[]): string[] {
  if (isRoot(cert)) return [];
  const others = candidates.filter((each) => each !== cert);
  const [issuer] = others.filter((each) => isSignedBy(cert, each)).sort((a, b) => expiryOf(b) - expiryOf(a));
  return issuer ? [issuer, ...issuersOf(issuer, others)] : [];
}

/** A broker's certificate with its intermediate CAs. A certificate of another CA stays as it is. */
export function withChain(cert: string, ca: CertificateChain): string {
  if (!isSignedBy(cert, ca.cert)) return cert;
  const chain = ca.issuers.length > 0 ? [ca.cert, ...ca.issuers].filter((each) => !isRoot(each)) : [];
  return [splitBundle(cert)[0], ...chain].join('');
}

/** The issuers of all the trusted CAs. `stored` is what this returned last time. */
export function issuersOfAll(trusted: string[], ca: CertificateChain, stored: string): string {
  const all = trusted.flatMap((each) =>
    each === ca.cert ? ca.issuers : issuersOf(each, splitBundle(stored)),
  );
  return [...new Set(all)].filter((each) => !trusted.includes(each)).join('');
}
