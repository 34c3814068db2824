import { expect, test } from 'vitest';
import {
  crashLog,
  DISPATCHER_NOISE,
  failedStart,
  HOOK_NOISE,
  kubeletTail,
  logEntry,
} from '../../../../test/support/crash-log.ts';
import { crashCauseIn, fatalErrorIn, taskManagerFailureIn } from './crash-cause.ts';
import { rootCause } from './root-cause.ts';

const BIND = 'java.net.BindException: Address already in use';
const TIMEOUT = 'java.util.concurrent.TimeoutException: Futures timed out after [10000 milliseconds]';
const HARMLESS = logEntry('WARN', 'Cannot load a reporter', 'java.io.IOException: no such plugin');
const OWN_CLASS = 'java.lang.ClassNotFoundException: scala.Product';

test.each([
  ['noise before and after', crashLog(BIND), BIND],
  ['a timeout, with what timed out', crashLog(TIMEOUT), `Could not create actor system: ${TIMEOUT}`],
  ['an earlier warning', HARMLESS + failedStart(BIND), BIND],
  ['a later warning', failedStart(BIND) + HARMLESS, BIND],
  ['two fatal errors', failedStart(BIND) + failedStart('java.io.IOException: closed'), BIND],
  [
    'diagnostics on the same line',
    logEntry('INFO', `Shutting Entrypoint down with application status FAILED. Diagnostics ${BIND}`) +
      HOOK_NOISE,
    BIND,
  ],
  [
    'empty diagnostics',
    logEntry('INFO', 'Shutting down with application status FAILED. Diagnostics null.') + failedStart(BIND),
    BIND,
  ],
  [
    'a TaskManager',
    logEntry('ERROR', 'Terminating TaskManagerRunner with exit code 1.', BIND) + DISPATCHER_NOISE,
    BIND,
  ],
  [
    "a class that the user's jar lacks",
    logEntry('ERROR', 'Fatal error occurred in the cluster entrypoint.', OWN_CLASS) + HOOK_NOISE,
    OWN_CLASS,
  ],
  ['no logger at all', `Exception in thread "main" ${BIND}\n${HOOK_NOISE}`, BIND],
  [
    "Flink's client",
    `${HARMLESS}---\n The program finished with the following exception:\n\n${BIND}\n`,
    BIND,
  ],
  [
    'a signal, and the errors that follow it',
    logEntry('INFO', 'RECEIVED SIGNAL 15: SIGTERM. Shutting down as requested.') + failedStart(BIND),
    'it was told to stop (SIGTERM), as happens when its liveness probe fails',
  ],
])('the cause of a crash is found despite %s', (_, log, cause) => {
  expect([fatalErrorIn(log), crashCauseIn(log)]).toEqual([cause, cause]);
});

test('a long log with no fatal error names none, whatever else it holds', () => {
  expect(fatalErrorIn(HARMLESS + DISPATCHER_NOISE + HOOK_NOISE)).toBeUndefined();
});

test('wherever the log is cut, shutdown noise is not taken for the cause', () => {
  const log = crashLog(BIND);
  expect(crashCauseIn(kubeletTail(log))).toMatch(/hide the cause; "kubectl logs --previous"/);
  for (let length = 1500; length < log.length; length += 37)
    expect(crashCauseIn(log.slice(-length))).toMatch(/Address already in use|hide the cause/);
});

test.each([
  [`ep(Source.java:1)\nCaused by: ${BIND}\n\t... 2 more\n`, BIND],
  ['Starting\nbash: line 1: java: command not found\n', 'bash: line 1: java: command not found'],
  ['', 'no cause was given'],
])('the end of a log with no fatal error gives what it has (%#)', (tail, cause) => {
  expect(crashCauseIn(tail)).toBe(cause);
});

test('what failed while cleaning up is not the root cause', () => {
  const suppressed =
    '\tSuppressed: java.io.IOException: close\n\t\tat a.B.c(B.java)\n\tCaused by: java.io.EOFException';
  expect(rootCause(`java.lang.Exception: outer\nCaused by: ${BIND}\n${suppressed}\n`)).toBe(BIND);
});

const refused = logEntry(
  'WARN',
  'Could not create pod a-taskmanager-1-7, exception: java.util.concurrent.CompletionException: Failure executing: POST at: https://api/pods. Message: pods "a-taskmanager-1-7" is forbidden: exceeded quota: few. Received status: Status(code=403).',
);
const ended = (code: number, reason: string, message: string) =>
  logEntry(
    'WARN',
    `Worker a-taskmanager-1-8 is terminated. Diagnostics: Pod terminated, container termination statuses: [flink-main-container(exitCode=${code}, reason=${reason}, message=${message})], pod status: Failed(reason=null, message=null)`,
  );
const EXITED = "a TaskManager's container flink-main-container exited with code";

test.each([
  [
    'a refused pod',
    refused + HARMLESS,
    'Flink cannot create a TaskManager: pods is forbidden: exceeded quota: few',
  ],
  [
    'a later crash, with its own log',
    refused + ended(1, 'Error', `\n${failedStart(BIND)}`),
    `${EXITED} 1: ${BIND}`,
  ],
  ['a lack of memory', ended(137, 'OOMKilled', 'null'), `${EXITED} 137: it ran out of memory`],
  ['a TaskManager that was released', ended(0, 'Completed', 'null') + HARMLESS, undefined],
])("a native JobManager's log tells of %s", (_, log, cause) => expect(taskManagerFailureIn(log)).toBe(cause));
