// A session job's guard runs with its session cluster's configuration and variables, and so with its secrets.
import type { IPodSpec } from 'kubernetes-models/v1';
import type { KubeObject } from '../../../schema/object.ts';
import { podWithSecretsMoved } from '../../../schema/secrets/secret-variables.ts';
import { holdsSecrets, renderSecret } from '../model/secrets.ts';
import { CONFIG_FILES } from '../render/config-files.ts';
import { withPod, type Workload } from '../render/objects.ts';
import { configVolumeOf } from '../render/pods.ts';
import { additionsOf } from '../render/secrets.ts';
import type { SessionCluster } from './session.ts';

/** The Secret is optional: a session that an earlier release launched has everything in its ConfigMap. */
function withSecretProperties(pod: IPodSpec, secretName: string): IPodSpec {
  const config = configVolumeOf(pod);
  const sources = [
    { configMap: { name: config?.configMap?.name } },
    { secret: { name: secretName, items: additionsOf(CONFIG_FILES), optional: true } },
  ];
  const volumes = pod.volumes?.map((each) =>
    each === config ? { name: each.name, projected: { sources } } : each,
  );
  return { ...pod, volumes };
}

/** The Job, after a Secret of the same name if its variables need one. */
export function withSessionSecrets(
  helperJob: Workload,
  { model, outgoing, revision }: SessionCluster,
): KubeObject[] {
  if (![model, outgoing].some((each) => each?.secretProperties?.length || holdsSecrets(each?.source.spec)))
    return [helperJob];
  const { name, labels = {} } = helperJob.metadata;
  const values = {};
  const job = withPod(helperJob, (pod) =>
    podWithSecretsMoved(revision ? withSecretProperties(pod, revision) : pod, {
      secretName: name,
      prefix: 'guard',
      values,
    }),
  );
  return Object.keys(values).length > 0 ? [renderSecret(name, labels, values), job] : [job];
}
