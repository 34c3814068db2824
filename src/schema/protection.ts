// The StateProtected condition: what a job's state survives. An engine writes it, a hub amends it for its
// policy, and `validate`, `status` and the dashboard show it. Its message has one line for each hazard.
import type { Condition } from './conditions.ts';
import type { Reason } from './reasons.ts';

export const PROTECTION_CONDITION = 'StateProtected';

export const HAZARD_LABELS = { upgrade: 'Upgrade', crash: 'Crash', lostCluster: 'Lost cluster' } as const;
export type Hazard = keyof typeof HAZARD_LABELS;
export const HAZARDS = Object.keys(HAZARD_LABELS) as Hazard[];

/** Worst first. With `partly` the state remains, but a person must step in, or output may be doubled. */
export const ANSWERS = ['no', 'partly', 'unknown', 'yes'] as const;

export interface HazardAnswer {
  answer: (typeof ANSWERS)[number];
  /** Whole sentences, on one line. */
  message: string;
}

export interface Protection extends Record<Hazard, HazardAnswer> {
  /** The edits that would make each answer yes. */
  advice?: string;
}

const ADVICE_LABEL = 'To do';

export function protectionLines(protection: Protection): string[] {
  const lines = HAZARDS.map((hazard) => {
    const { answer, message } = protection[hazard];
    return `${HAZARD_LABELS[hazard]}: ${answer}. ${message}`;
  });
  return protection.advice ? [...lines, `${ADVICE_LABEL}: ${protection.advice}`] : lines;
}

export function protectionCondition(
  protection: Protection,
): Pick<Condition, 'type' | 'status' | 'message'> & { reason: Reason } {
  const common = { type: PROTECTION_CONDITION, message: protectionLines(protection).join('\n') };
  const has = (answer: HazardAnswer['answer']): boolean =>
    HAZARDS.some((hazard) => protection[hazard].answer === answer);
  if (protection.crash.answer === 'no') return { ...common, status: 'False', reason: 'Unprotected' };
  if (has('no') || has('partly')) return { ...common, status: 'False', reason: 'PartlyProtected' };
  return has('unknown')
    ? { ...common, status: 'Unknown', reason: 'ProtectionUnknown' }
    : { ...common, status: 'True', reason: 'Protected' };
}

/** Parses the condition. The result is undefined if there is none, or if another release has worded it otherwise. */
export function protectionIn(conditions: Pick<Condition, 'type' | 'message'>[] = []): Protection | undefined {
  const lines = conditions.find(({ type }) => type === PROTECTION_CONDITION)?.message.split('\n') ?? [];
  const after = (label: string): string | undefined =>
    lines.find((line) => line.startsWith(`${label}: `))?.slice(label.length + 2);
  const [upgrade, crash, lostCluster] = HAZARDS.map((hazard): HazardAnswer | undefined => {
    const [, word, message = ''] = /^(\w+)\. (.*)$/.exec(after(HAZARD_LABELS[hazard]) ?? '') ?? [];
    const answer = ANSWERS.find((each) => each === word);
    return answer && { answer, message };
  });
  return upgrade && crash && lostCluster && { upgrade, crash, lostCluster, advice: after(ADVICE_LABEL) };
}
