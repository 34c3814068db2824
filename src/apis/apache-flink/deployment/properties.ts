// What Flink is given of a FlinkDeployment's configuration, and the keys that Apache's operator adds to it.
import { isPropertyKey } from '../../../engines/flink/checks/configuration.ts';
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import { RETENTION_KEY } from '../../../engines/flink/model/properties.ts';
import { AVAILABILITY_KEY, namesOf } from '../../../engines/flink/model/property-names.ts';
import type { FlinkVersion } from '../../../engines/flink/model/version.ts';
import { readsYamlFile } from '../../../engines/flink/render/config-files.ts';
import { CLUSTER_ID_KEY } from '../../../engines/flink/render/config.ts';
import { isOperatorSetting } from '../configuration.ts';

/** These would describe the machine of Flink's client, so Flink keeps them out of a cluster's configuration. */
export const CLIENT_KEYS = [
  'jobmanager.bind-host',
  'kubernetes.config.file',
  'rest.bind-address',
  'taskmanager.bind-host',
  'taskmanager.host',
];

/** The Service, the probes and the guard all use `rest.port`, so Flink must listen there. */
export const BIND_PORT_KEY = 'rest.bind-port';

/** The only file that a Flink before 1.19 reads has one line for each key, in which `#` starts a comment. */
export function fitValue(value: string, version: FlinkVersion): string {
  return readsYamlFile(version) ? value : value.replace(/#.*/g, '').replace(/[\r\n]+/g, ' ');
}

export function toProperties(configuration: Properties, version: FlinkVersion): Properties {
  const entries = Object.entries(configuration)
    .filter(
      ([key]) =>
        isPropertyKey(key) && !isOperatorSetting(key) && ![...CLIENT_KEYS, BIND_PORT_KEY].includes(key),
    )
    .map(([key, value]) => [key, fitValue(value, version)]);
  return Object.fromEntries(entries);
}

/** The keys that are set unless the user or the site sets them. */
export function toImpliedProperties(name: string, hasJob: boolean, properties: Properties): Properties {
  const availability = namesOf(AVAILABILITY_KEY)
    .map((key) => properties[key]?.trim())
    .find(Boolean);
  return {
    'kubernetes.rest-service.exposed.type': 'ClusterIP',
    'web.cancel.enable': 'false',
    ...(!/^(none|standalone)$/i.test(availability ?? 'none') && { [CLUSTER_ID_KEY]: name }),
    ...(hasJob && { 'pipeline.name': name, [RETENTION_KEY]: 'RETAIN_ON_CANCELLATION' }),
  };
}
