// What a hub needs to know about a session job of any API, to place it, copy it and judge its copies.
import type { Interpreter } from '../../../contracts/interpreter.ts';
import { coreReferences } from '../../../contracts/pod-references.ts';
import { apiGroupOf } from '../../../schema/group-kind.ts';
import { refusal } from '../../../schema/spec-findings.ts';
import { healthOf, isObserved } from '../interpreters.ts';
import type { SessionHost, SessionJobAdapter, SessionJobResource } from './adapter.ts';

/** `holdBack` edits a standby's spec so that it starts no job. `ownCluster` is the API's remedy for want of failover. */
export function sessionJobInterpreter<T extends SessionJobResource>(
  adapter: SessionJobAdapter<T>,
  { resource: { apiVersion, kind } }: SessionHost,
  { holdBack, ownCluster }: { holdBack: (copy: T) => void; ownCluster: string },
): Interpreter<T> {
  return {
    group: apiGroupOf(adapter.resource),
    kind: adapter.resource.kind,
    isSingle: () => true,
    dependencies(template) {
      const { cluster, jar } = adapter.toModel(template);
      return [{ apiVersion, kind, name: cluster }, ...coreReferences('Secret', [jar.pullSecret])];
    },
    health: (live) => healthOf(live, adapter.readState(live).job),
    isFinished: (live) => isObserved(live) && adapter.readState(live).job?.state === 'Succeeded',
    runsAgainOnEdit: true,
    mirrorsStatus: true,
    handover: {
      checkFencing: (copy) => [
        refusal(
          adapter.toModel(copy).fields.cluster,
          `a job on a session cluster cannot fail over, since its lease is the whole cluster's; use ${ownCluster}`,
        ),
      ],
      holdBack,
    },
  };
}
