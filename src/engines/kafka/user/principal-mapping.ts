// The name that Kafka gives a certificate under `ssl.principal.mapping.rules`.
import { runInNewContext } from 'node:vm';

const RULE = /\s*(?:(DEFAULT)|RULE:((?:\\.|[^\\/])*)\/((?:\\.|[^\\/])*)\/([LU]?))?\s*(?:,|$)/y;
/** Java's syntax that JavaScript accepts with another meaning, and references to a config provider. */
const UNREADABLE = /\\[AEGHPQRVXZaehpvz]|&&|\[[^\]]*\[|\$\{/;
/** The patterns are a user's, and one that backtracks without end must not stop the operator. */
const MATCH_MS = 250;

function applyRule(pattern: string, replacement: string, subject: string): string | undefined {
  const fill = (...groups: (string | undefined)[]): string =>
    replacement.replace(/\\(.)|\$(\d)/g, (_, literal?: string, index?: string) =>
      literal === undefined ? String(groups[Number(index)] ?? '') : literal,
    );
  const context = { subject, fill, whole: new RegExp(`^(?:${pattern})$`), each: new RegExp(pattern, 'g') };
  return runInNewContext('whole.test(subject) ? subject.replace(each, fill) : undefined', context, {
    timeout: MATCH_MS,
  }) as string | undefined;
}

/** The mapped name, or undefined if the rules cannot be worked out here. A subject that no rule matches stays. */
export function mapSubject(rules: string, subject: string): string | undefined {
  const parser = new RegExp(RULE);
  while (parser.lastIndex < rules.length) {
    const [rule, isDefault, pattern, replacement = '', toCase] = parser.exec(rules) ?? [];
    if (rule === undefined || UNREADABLE.test(rule)) return undefined;
    if (isDefault) break;
    if (pattern === undefined) continue;
    let name;
    try {
      name = applyRule(pattern, replacement, subject);
    } catch {
      return undefined;
    }
    if (name === undefined) continue;
    if (toCase) return toCase === 'L' ? name.toLowerCase() : name.toUpperCase();
    return name;
  }
  return subject;
}
