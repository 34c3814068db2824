import { parse } from 'yaml';
import { flinkClusterDefinition } from '../../src/apis/flinkoperator/definition.ts';
import { storedCluster } from './manifests.ts';

/** What the cluster `wc` in namespace `jobs` first becomes. */
export function rendered(spec: object = {}) {
  const children: any[] = flinkClusterDefinition.render(storedCluster(spec));
  const child = (kind: string, suffix = '') =>
    children.find((each) => each.kind === kind && each.metadata.name.endsWith(suffix));
  const files = child('ConfigMap', 'configmap').data;
  const flat = () =>
    Object.fromEntries(
      files['flink-conf.yaml']
        .trim()
        .split('\n')
        .map((line: string) => line.split(/: (.*)/, 2)),
    );
  return {
    child,
    files,
    properties: files['config.yaml'] ? parse(files['config.yaml'], { schema: 'failsafe' }) : flat(),
    main: (kind: string, suffix?: string) => child(kind, suffix).spec.template.spec.containers[0],
  };
}
