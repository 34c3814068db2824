import type { SparkApplication } from '../../engines/spark/model/application.ts';
import type { SparkCluster } from '../../engines/spark/model/cluster.ts';
import { attemptOf, type Entry, type History } from '../../engines/spark/model/history.ts';
import { endIn, stageOf, type State } from '../../engines/spark/model/states.ts';
import type { Presenter, StatusEvent } from '../../contracts/presenter.ts';
import type { Attempt } from '../../contracts/report.ts';

function attemptIn(id: number, history: Record<string, Entry<State>> = {}): Attempt[] {
  const entries = Object.values(history);
  const end = endIn(history);
  const last = end ?? entries.at(-1);
  if (!last) return [];
  const start = entries.find((each) => stageOf(each) !== 'waiting');
  return [
    {
      id,
      state: last.currentStateSummary,
      message: last.message,
      startTime: start?.lastTransitionTime,
      endTime: end?.lastTransitionTime,
    },
  ];
}

function collectStatusEvents({
  previousAttemptSummary,
  stateTransitionHistory,
}: History<State> = {}): StatusEvent[] {
  const entries = Object.values({
    ...previousAttemptSummary?.stateTransitionHistory,
    ...stateTransitionHistory,
  });
  return entries.map((each) => {
    const { currentStateSummary: reason, lastTransitionTime: time, message } = each;
    const isBad = stageOf(each) === 'ended' && reason !== 'Succeeded';
    const isSameAs: StatusEvent['isSameAs'] = (event) =>
      event.reason === reason && Math.abs(Date.parse(event.time) - Date.parse(time)) < 5000;
    return { time, type: isBad ? 'Warning' : 'Normal', reason, message, isSameAs };
  });
}

export const sparkApplicationPresenter: Presenter<SparkApplication> = {
  details({ status }) {
    const previous = status?.previousAttemptSummary;
    return {
      attempts: [
        ...attemptIn(attemptOf(status).id, status?.stateTransitionHistory),
        ...attemptIn(previous?.attemptInfo?.id ?? 0, previous?.stateTransitionHistory),
      ],
    };
  },
  statusEvents: ({ status }) => collectStatusEvents(status),
};

export const sparkClusterPresenter: Presenter<SparkCluster> = {
  details: ({ status }) => ({
    replicas: status?.workers && {
      ready: status.workers.registered ?? 0,
      wanted: status.workers.wanted ?? 0,
    },
  }),
  statusEvents: ({ status }) => collectStatusEvents(status),
};
