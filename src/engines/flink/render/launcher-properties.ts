// The properties of a native cluster with a launcher. That runs Flink's own client, which makes the JobManager's Deployment,
// so whatever the model says about pods must reach them through Flink's keys and pod templates.
import type { Labels } from '../../../schema/object.ts';
import { COMPONENTS, type Properties } from '../model/cluster.ts';
import { propertyOf } from '../model/properties.ts';
import { isHadoopVolume } from '../model/store-access.ts';
import { launchLabels, type RenderInput } from './input.ts';
import { imageProperties, presentProperties, templateFile } from './native.ts';
import { CONFIG_DIRECTORY, NATIVE_CONFIG_DIRECTORY } from './scripts.ts';
import { startScriptOf } from './single-start.ts';

/** Flink's notation for a map, `a:1,b:2`. */
const pairs = (labels: Labels): string =>
  Object.entries(labels)
    .map((pair) => pair.join(':'))
    .join(',');

/** These give Flink's objects our owner and labels, and Flink's pods our image and templates. */
export function launcherProperties(input: RenderInput): Properties {
  const script = startScriptOf(input);
  const { model } = input;
  const { owner, jobManager } = model;
  const { apiVersion, kind, name, namespace, uid } = owner;
  const { app, ...labels } = launchLabels(input);
  const properties = presentProperties({
    'kubernetes.cluster-id': name,
    'kubernetes.namespace': namespace,
    ...imageProperties(model),
    'kubernetes.container.image.pull-secrets': jobManager.template.spec.imagePullSecrets
      ?.map((secret) => secret.name)
      .join(';'),
    'kubernetes.jobmanager.owner.reference':
      uid && pairs({ apiVersion, kind, name, uid, controller: 'true' }),
    'kubernetes.entry.path': script && `${NATIVE_CONFIG_DIRECTORY}/${script}`,
    // The pod templates mount Hadoop's configuration already.
    'kubernetes.decorator.hadoop-conf-mount.enabled': model.sharedVolumes.some(isHadoopVolume) && 'false',
  });
  for (const component of COMPONENTS) {
    const key = `kubernetes.${component}.labels`;
    properties[key] = [propertyOf(model, key), pairs(labels)].filter(Boolean).join(',');
    properties[`kubernetes.pod-template-file.${component}`] =
      `${CONFIG_DIRECTORY}/${templateFile(component)}`;
  }
  return properties;
}
