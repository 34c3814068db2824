// How `status` and the dashboard show Apache's two Spark kinds.
import type { SparkApplication } from './application/schema.ts';
import { readState } from './application/status.ts';
import type { SparkCluster } from './cluster/schema.ts';
import { readHistory, STATE_NAMES, type StateHistory } from './history.ts';
import { endIn, phaseName, stageOf, type PhaseHistory } from '../../engines/spark/model/state.ts';
import type { Presenter, StatusEvent } from '../../contracts/presenter.ts';
import type { Attempt } from '../../contracts/report.ts';

function attemptIn(id: number, history: PhaseHistory): Attempt[] {
  const entries = Object.values(history);
  const end = endIn(history);
  const last = end ?? entries.at(-1);
  if (!last) return [];
  const start = entries.find((each) => stageOf(each) !== 'waiting');
  const state = phaseName(last, STATE_NAMES);
  return [{ id, state, message: last.message, startTime: start?.time, endTime: end?.time }];
}

function statusEvents({ status }: { status?: StateHistory }): StatusEvent[] {
  const earlier = status?.previousAttemptSummary?.stateTransitionHistory;
  const history = readHistory({ ...earlier, ...status?.stateTransitionHistory });
  return Object.values(history).map((each) => {
    const { phase, time, message } = each;
    const reason = phaseName(each, STATE_NAMES);
    const isBad = stageOf(each) === 'ended' && phase !== 'succeeded';
    const isSameAs: StatusEvent['isSameAs'] = (event) =>
      event.reason === reason && Math.abs(Date.parse(event.time) - Date.parse(time)) < 5000;
    return { time, type: isBad ? 'Warning' : 'Normal', reason, message, isSameAs };
  });
}

export const sparkApplicationPresenter: Presenter<SparkApplication> = {
  details(resource) {
    const { attempt, history, previousHistory } = readState(resource);
    const previousId = resource.status?.previousAttemptSummary?.attemptInfo?.id ?? 0;
    return { attempts: [...attemptIn(attempt.number, history), ...attemptIn(previousId, previousHistory)] };
  },
  statusEvents,
};

export const sparkClusterPresenter: Presenter<SparkCluster> = {
  details: ({ status }) => ({
    replicas: status?.workers && {
      ready: status.workers.registered ?? 0,
      wanted: status.workers.wanted ?? 0,
    },
  }),
  statusEvents,
};
