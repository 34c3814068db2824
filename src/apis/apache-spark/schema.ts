// The parts of a schema that both kinds have.
import { columnsWith } from '../../schema/columns.ts';
import { commonStatusFields } from '../../schema/conditions.ts';
import type { PrinterColumn } from '../../schema/resource-definition.ts';
import { networkPolicyField } from '../../schema/network-policy.ts';
import {
  defaulted,
  flag,
  ignored,
  integer,
  object,
  openChoice,
  required,
  text,
  textMap,
  type Field,
  type Infer,
  type Schema,
} from '../../schema/builders.ts';
import { secretSettings } from '../../schema/secrets/secret-settings.ts';
import type { StateHistory } from './history.ts';

/** Values beyond 2^53 arrive as bigints: people write Java's largest long for "no limit". */
export function long(description: string, rules: Schema = {}): Field<number | bigint> {
  return integer(description, { format: 'int64', ...rules });
}

export function opaque(description: string): Field<object> {
  return { type: 'object', description, 'x-kubernetes-preserve-unknown-fields': true };
}

const IN_THE_IMAGE = 'the image decides it';

export const commonSpecFields = {
  runtimeVersions: required(
    object('The versions in the image.', {
      sparkVersion: required(
        text('Replaces {{SPARK_VERSION}} in image names, and is the spark-version label.'),
      ),
      scalaVersion: ignored(text('The version of Scala.'), IN_THE_IMAGE),
      jdkVersion: ignored(text('The version of Java.'), IN_THE_IMAGE),
    }),
  ),
  sparkConf: textMap(
    "Spark's properties, the image among them. Passwords and keys go into a Secret, and no ConfigMap.",
  ),
  sparkConfFrom: secretSettings(
    "Spark's properties whose values come from Secrets. One line break at a value's end is dropped.",
  ),
  networkPolicy: networkPolicyField,
  suspend: defaulted(flag('Starts nothing new. What runs already is left running.'), false),
};

export type CommonSparkSpec = Infer<ReturnType<typeof object<typeof commonSpecFields>>>;

export const childMetadataFields = {
  name: text('Its name.'),
  namespace: ignored(text('Its namespace.'), "children are always in their owner's namespace"),
  labels: textMap('Its labels.'),
  annotations: textMap('Its annotations.'),
};

export function historyFields(states: readonly string[]): Record<string, Schema> {
  const state = object('A state, and how it came about.', {
    currentStateSummary: openChoice(states),
    lastTransitionTime: text('When it began.'),
    message: text('Its cause.'),
    lastObservedDriverStatus: opaque("How the driver's pod and containers stood when the attempt ended."),
  });
  const stateTransitionHistory: Schema = {
    type: 'object',
    description: 'States by a rising number. Of a long history, the start and the end are kept.',
    additionalProperties: state,
  };
  const attempt = (description: string): Schema =>
    object(description, {
      attemptInfo: object('Its number, and the counts that restart limits apply to.', {
        id: long('From 0.'),
        restartCounter: long('Restarts so far.'),
        failureRestartCounter: long('Failures in a row.'),
        schedulingFailureRestartCounter: long('Scheduling failures in a row.'),
      }),
      stateTransitionHistory,
    });
  const own: Record<keyof StateHistory, Schema> = {
    currentState: state,
    stateTransitionHistory,
    currentAttemptSummary: attempt('The present attempt.'),
    previousAttemptSummary: attempt('The attempt before it.'),
  };
  return { ...commonStatusFields, ...own };
}

export const sparkColumnsWith = (own: PrinterColumn): PrinterColumn[] => [
  { name: 'Current State', type: 'string', jsonPath: '.status.currentState.currentStateSummary' },
  ...columnsWith([own]),
];

/** Fields whose members the CRDs leave out, since two pod templates in two versions would not fit otherwise. */
export const ABRIDGED = ['affinity', 'initContainers'];
