// When the brokers' certificate changes. A new CA takes three rolls, so that no two nodes ever distrust each
// other: all trust both CAs; all show certificates of the new one; all drop the old. Each step is read from
// the Secret itself, so an interrupted rotation resumes.
import { hasExpired, isDue, isSignedBy, namesHost } from './pem.ts';

interface RotationInput {
  /** The brokers' present certificate, if there is one. */
  cert: string | undefined;
  trusted: string[];
  /** Every pod has loaded that certificate and those CAs. */
  isLoaded: boolean;
  /** The operator's own certificate is the new CA's. */
  hasOperatorMoved: boolean;
}

interface RotationPlan {
  trusted: string[];
  reissue: boolean;
  /** Running brokers must restart. A certificate that only gains a host name matters to no running broker. */
  restart: boolean;
}

/** Whether nobody can verify the certificate any more. Three rolls would then protect nothing. */
function hasLapsed(cert: string, cas: string[], now: number): boolean {
  const signers = cas.filter((each) => isSignedBy(cert, each));
  return hasExpired(cert, now) || (signers.length > 0 && signers.every((each) => hasExpired(each, now)));
}

export function planRotation(ca: string, hosts: string[], current: RotationInput, now: number): RotationPlan {
  const { cert, trusted, isLoaded } = current;
  if (!cert) return { trusted: [...new Set([...trusted, ca])], reissue: true, restart: true };
  if (hasLapsed(cert, [...trusted, ca], now)) {
    const sound = trusted.filter((each) => !hasExpired(each, now));
    return { trusted: [...new Set([...sound, ca])], reissue: true, restart: true };
  }
  if (!trusted.includes(ca)) return { trusted: [...trusted, ca], reissue: false, restart: true };
  if (!isSignedBy(cert, ca)) return { trusted, reissue: isLoaded, restart: isLoaded };
  if (isDue(cert, now)) return { trusted, reissue: true, restart: true };
  const reissue = hosts.some((host) => !namesHost(cert, host));
  if (trusted.length > 1 && isLoaded && current.hasOperatorMoved)
    return { trusted: [ca], reissue, restart: true };
  return { trusted, reissue, restart: false };
}
