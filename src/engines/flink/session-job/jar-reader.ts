// A jar on S3 or in another of Flink's file systems is read with the session cluster's own plugins and credentials,
// never the operator's. A short Job beside that cluster serves it (guard/jar-reader.ts), and goes once the operator
// has its copy.
import { READER_PORT } from '../../../guard/jar-instruction.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { digest } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { besideSession } from '../cluster/helper-job-claims.ts';
import { NO_IMAGE } from '../lifecycle/guard-request.ts';
import { HELPER_JOB_LABEL } from '../model/naming.ts';
import { withBridgeFor } from '../render/bridge.ts';
import { guardContainer } from '../render/helper-containers.ts';
import { renderHelperJob } from '../render/helper-jobs.ts';
import { CONFIG_DIRECTORY } from '../render/scripts.ts';
import { helperJobFor } from './child-plan.ts';
import { withSessionSecrets } from './helper-job-secrets.ts';
import type { SessionJobObservation } from './observation.ts';
import { readerIdOf } from './stored-jar.ts';

export const isJarReader = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[HELPER_JOB_LABEL] === 'jar';

export function planJarReaders(observation: SessionJobObservation): ChildAction[] {
  const { job, jarReaders, sessions, referencedObjects, settings } = observation;
  const { locations = [], children = [] } = jarReaders ?? {};
  const session = sessions.get(job.model.cluster) ?? sessions.get(job.state.session?.name ?? '');
  const wanted = locations.flatMap((location) => {
    if (!session?.model || !session.revision || settings.guardImage === NO_IMAGE) return [];
    const { model, revision } = session;
    const id = readerIdOf(job, location);
    // A new revision of the cluster may have other credentials, and gets a Job of its own.
    const { labels, ...helperJob } = helperJobFor(job, id, model, `jar-${digest([id, revision], 6)}`);
    const container = {
      ...guardContainer(model, settings.guardImage, ['share', CONFIG_DIRECTORY, location, id]),
      readinessProbe: { tcpSocket: { port: READER_PORT }, periodSeconds: 1 },
    };
    const reader = renderHelperJob(
      besideSession(model, referencedObjects),
      { ...helperJob, labels: { ...labels, [HELPER_JOB_LABEL]: 'jar' } },
      [withBridgeFor(container, model, [location])],
    );
    return withSessionSecrets(reader, session);
  });
  const isWanted = ({ metadata }: KubeObject): boolean =>
    wanted.some((each) => each.metadata.name === metadata.name);
  return planChildren(
    job,
    children.filter(({ kind }) => kind !== 'Pod'),
    { wanted, leaveAlone: (live) => live.kind === 'Job' && isWanted(live) },
  );
}
