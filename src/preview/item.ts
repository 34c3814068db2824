// Builds the plan's output for one object. Every spec reaches the output through here, so secrets are hidden here.
import { FLEET_KINDS } from '../fleet/model/kinds.ts';
import { isSameKind, kindLabelOf } from '../schema/group-kind.ts';
import { mapTexts, type KubeObject } from '../schema/object.ts';
import { redact } from '../schema/secrets/redact.ts';
import { summarize, type Preview } from '../contracts/preview.ts';
import { differences, type Difference } from './difference.ts';
import { LAST_APPLIED } from './dry-apply.ts';
import { masked } from '../schema/secrets/masking.ts';
import type { ChildChange } from './child-changes.ts';

export interface PlanItem {
  /** With its group, for a kind whose name another API may have too. */
  kind: string;
  namespace?: string;
  name: string;
  /** `Unknown`: the cluster could not be asked. */
  action: 'Create' | 'Update' | 'None' | 'Refused' | 'Unknown';
  summary: string;
  /** Whether something that runs is stopped or replaced. */
  isDisruptive: boolean;
  /** The reason of the condition that the operator would report, if it would refuse or wait. */
  reason?: string;
  steps: string[];
  diff: Difference[];
  children: ChildChange[];
  notes: string[];
}

export interface ObjectPreview {
  before?: KubeObject;
  after: KubeObject;
  preview?: Preview;
  children?: ChildChange[];
  /** Set if the manifest is invalid, the API server refuses it, or it could not be planned. */
  failure?: { action: 'Refused' | 'Unknown'; message: string };
  notes?: string[];
}

/** What a user writes of an object. */
export function contentOf(object: KubeObject): object {
  const labels = object.metadata.labels ?? {};
  const { [LAST_APPLIED]: last, ...annotations } = object.metadata.annotations ?? {};
  return { metadata: { labels, annotations }, spec: (object as { spec?: unknown }).spec };
}

function buildHeadline({ before, preview, failure }: ObjectPreview): Pick<PlanItem, 'action' | 'summary'> {
  if (failure)
    return { action: failure.action, summary: `${failure.action.toLowerCase()}: ${failure.message}` };
  if (!preview) return { action: 'None', summary: 'no change' };
  if (preview.blockedBy?.type === 'Stalled') return { action: 'Refused', summary: summarize(preview) };
  if (before) return { action: 'Update', summary: summarize(preview) };
  // A new policy can restart what it selects.
  const isDisruptive = preview.steps.some((step) => step.isDisruptive);
  return { action: 'Create', summary: isDisruptive ? `create, then ${summarize(preview)}` : 'create' };
}

export function buildPlanItem(objectPreview: ObjectPreview): PlanItem {
  const { before, after, preview, failure, children = [], notes = [] } = objectPreview;
  const objects = before ? [before, after] : [after];
  const contents = objects.map(contentOf);
  const [was, is] = contents.map((real) => ({ real, shown: masked(real) }));
  const clean = (text: string): string => redact([...objects, ...contents], text);
  const { action, summary } = buildHeadline(objectPreview);
  const { steps = [], blockedBy, notes: remarks = [] } = preview ?? {};
  const waits = blockedBy?.type === 'Reconciling' ? [`Wait: ${blockedBy.message}`] : [];
  const diff = was && is && !failure ? differences(was, is) : [];
  return {
    kind: FLEET_KINDS.some(({ resource }) => isSameKind(resource, after)) ? after.kind : kindLabelOf(after),
    namespace: after.metadata.namespace,
    name: after.metadata.name,
    action,
    summary: clean(summary),
    isDisruptive: steps.some((step) => step.isDisruptive),
    reason: blockedBy?.reason,
    steps: [...steps.map(({ detail }) => detail), ...waits].map(clean),
    diff: diff.map(({ path, ...values }) => ({ path, ...mapTexts(values, clean) })),
    children,
    notes: [...remarks, ...notes].map(clean),
  };
}
