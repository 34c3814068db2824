// What a hub and a member say to each other about a job that runs in one member at a time. The hub writes
// an annotation on each copy, and the copy answers in its status. Either end may be of another release.
import { isRecord, type KubeObject } from '../schema/object.ts';
import {
  flag,
  integer,
  list,
  object,
  openChoice,
  required,
  text,
  textList,
  type Infer,
} from '../schema/builders.ts';

export const TENURE_ANNOTATION = 'spillway.dev/tenure';

const legacy = object("What the job's next copy must know.", {
  epoch: integer('Of the launch that this describes.'),
  hasRun: flag('Whether the job may have made state.'),
  store: text('The folder of its runs.'),
  run: text('The last that is known.'),
  used: textList('Digests of the one-shot requests that have been acted on.'),
  stopped: list('The last epochs whose runs are known to have stopped.', integer('An epoch.')),
  hasLease: flag('Whether the next copy can wait for it to stop.'),
  isHandedOver: flag('Whether any stop was only so that it could start again.'),
  isCancelled: flag('Whether it is to stay stopped.'),
  jar: object('Its jar, if that is kept in its store.', {
    source: required(text("A digest of the jar's address.")),
    digest: required(text("The jar's own.")),
  }),
  state: object('What it stopped with, if that is known for certain.', {
    path: text('Its location, unless it is empty.'),
  }),
});

const ROLES = ['Run', 'Standby', 'Leave', 'Retire'] as const;

const tenureStatus = object('How a copy answers the hub that placed it.', {
  role: required(openChoice(ROLES)),
  epoch: required(integer('The epoch that it was given with that role.')),
  check: text('The id of the check that a standby was asked for.'),
  phase: required(
    openChoice(['Pending', 'Blocked', 'Failed', 'Checked', 'Started', 'Running', 'Stopped', 'Superseded']),
  ),
  lineage: text('What all copies of the job have in common.'),
  isFenced: flag('Whether the job was launched so that it can fail over.'),
  highestEpoch: integer('The highest epoch that it knows of.'),
  restoredFrom: text('The state that it started from.'),
  stateTime: text('When that was written.'),
  fencingSeconds: integer('How long it waited for earlier copies.'),
  legacy,
});

export const moveStatus = object('The last change of cluster. Only a hub writes this.', {
  type: required(openChoice(['Failover', 'Planned', 'Return'])),
  epoch: required(integer('The present epoch. Each placement has a higher one.')),
  from: required(text('The cluster that had the job.')),
  to: required(text('The cluster that is to have it.')),
  reason: required(text('A stable code for the cause.')),
  message: required(text('The cause.')),
  startTime: required(text('When it was decided.')),
  stage: required(openChoice(['Checking', 'Stopping', 'Placing', 'Starting', 'Restoring', 'Done'])),
  waitingFor: text('What must happen next.'),
  restorePoint: text('The state that the job resumed from.'),
  restorePointAgeSeconds: integer('How old that was when it did.'),
  stages: list(
    'The stages that are over.',
    object('A stage.', {
      name: required(text('Its name.')),
      seconds: required(integer('How long it took.')),
    }),
  ),
});

/** The status fields of every kind that a hub can move between members. */
export const tenureFields = { tenure: tenureStatus, move: moveStatus };

export type HandoverState = Infer<typeof legacy>;
export type TenureStatus = Infer<typeof tenureStatus>;
export type MoveStatus = Infer<typeof moveStatus>;

export interface Tenure {
  /**
   * `Run` the job. As a `Standby`, only check that it could. `Leave`: stop it with its state.
   * `Retire`: another copy has it, so drop whatever is left.
   */
  role: (typeof ROLES)[number];
  epoch: number;
  lineage: string;
  /** Another copy may be started while this one is out of reach. */
  isFenced?: boolean;
  check?: string;
  legacy?: HandoverState;
}

/** The hub's orders for this copy. `unreadable` must stop a member from acting, as the orders may be not to run. */
export function tenureOf({ metadata }: KubeObject): Tenure | 'unreadable' | undefined {
  const written = metadata.annotations?.[TENURE_ANNOTATION];
  if (written === undefined) return undefined;
  try {
    const tenure: unknown = JSON.parse(written);
    const isSound =
      isRecord(tenure) &&
      ROLES.some((role) => role === tenure.role) &&
      Number.isSafeInteger(tenure.epoch) &&
      typeof tenure.lineage === 'string';
    return isSound ? (tenure as unknown as Tenure) : 'unreadable';
  } catch {
    return 'unreadable';
  }
}

export function readableTenureOf(object: KubeObject): Tenure | undefined {
  const tenure = tenureOf(object);
  return tenure === 'unreadable' ? undefined : tenure;
}
