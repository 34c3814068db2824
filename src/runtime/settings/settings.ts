import manifest from '../../../package.json' with { type: 'json' };
import { CIDR_PATTERN } from '../../schema/network-policy.ts';
import {
  dnsLabel,
  hostList,
  interval,
  labelSelector,
  live,
  nameList,
  namespaceList,
  oneOf,
  registryList,
  text,
  toggle,
  whole,
  type SettingDefinition,
} from './setting-types.ts';

function listOf(pattern: string, items: string, description: string): SettingDefinition<string[]> {
  const parse = (value: string): string[] => {
    const found = value.split(',').map((item) => item.trim());
    if (found.every((item) => new RegExp(`^(${pattern})$`).test(item))) return found;
    throw new Error(`${items}, separated by commas`);
  };
  return { description, argument: 'A,B', default: [], parse, pattern };
}

/** Every setting of the operator. Flags, environment variables, help and the docs page all come from here. */
const TABLE = {
  configFile: text('FILE', undefined, 'A .properties file of settings, read once at start'),
  dynamicConfigFile: text(
    'FILE',
    undefined,
    'A .properties file of live overrides, read again on an interval',
  ),
  dynamicConfigSelector: labelSelector('Take live overrides from the ConfigMaps that have these labels'),
  dynamicConfigNamespace: dnsLabel(
    "Namespace of those ConfigMaps; otherwise the service account's or the context's",
  ),
  dynamicConfigInterval: interval(10, 'How often that file is read, and a rejected change is tried again'),
  kubeconfig: text(
    'FILE',
    undefined,
    "Kubeconfig to use; otherwise KUBECONFIG, the pod's service account, or ~/.kube/config",
  ),
  context: text('NAME', undefined, 'Kubeconfig context; otherwise the current one'),
  role: oneOf(
    ['member', 'hub'],
    'member',
    'Whether to run workloads in this cluster, or to send them to others',
  ),
  engines: nameList(
    'engine names',
    "Engines to run, such as flink,spark; otherwise Flink, and each other whose CRDs are Spillway's",
  ),
  apis: nameList('API names', 'Optional APIs to serve besides, such as apache-flink'),
  flinkDefaults: text(
    'PATH',
    undefined,
    "Defaults for apache-flink's kinds: the Apache operator's flink-conf.yaml or config.yaml, or its folder with the log files; read once at start",
  ),
  namespaces: live(namespaceList('Namespaces to manage, or * for all; otherwise all')),
  selector: labelSelector('Manage only the resources that have these labels; otherwise all'),
  adopt: live(
    oneOf(
      ['annotated', 'all'],
      'annotated',
      "Which of another operator's objects to take over (annotated is those with spillway.dev/adopt=true)",
    ),
  ),
  leaderElect: toggle('Act only while holding a Lease, so that several replicas can run'),
  leaseName: text('NAME', 'spillway', 'Name of that Lease'),
  leaseNamespace: text(
    'NAME',
    undefined,
    "Namespace of that Lease; otherwise the service account's or the context's",
  ),
  leaseSeconds: whole([3, 600], 15, 'How long a silent leader keeps the Lease'),
  httpPort: whole(
    [0, 65535],
    undefined,
    'Port for /metrics, /healthz and /readyz (0 picks one); otherwise nothing listens',
  ),
  httpHost: text(
    'ADDRESS',
    undefined,
    'Address for that port; otherwise all in a pod, and 127.0.0.1 outside',
  ),
  logLevel: live(oneOf(['debug', 'info', 'warn', 'error'], 'info', 'Least level to log')),
  concurrency: live(whole([1, 1024], 16, 'Objects of one kind to work on at once')),
  pollSeconds: live(whole([1, 3600], 10, 'How often a running job is checked')),
  requestSeconds: whole([1, 600], 30, 'Deadline for a request to the API server'),
  watchSeconds: live(
    whole([1, 3600], 60, 'How often watches are renewed, which bounds how long a stalled one goes unnoticed'),
  ),
  serviceRoute: oneOf(
    ['auto', 'direct', 'proxy'],
    'auto',
    "How to reach Flink's REST API (auto is direct in a pod, and the API server's proxy outside)",
  ),
  clusterDomain: text(
    'DOMAIN',
    'cluster.local',
    "The cluster's DNS domain, for the direct route, and to refuse jars from its names",
  ),
  podIngress: oneOf(
    ['allowed', 'denied'],
    'allowed',
    "What becomes of traffic to a pod that no NetworkPolicy selects (denied is for a default deny in Calico's or Cilium's own policies)",
  ),
  operatorPodLabels: listOf(
    String.raw`[\w./-]+=[\w.-]*`,
    'labels such as app=spillway',
    "Labels of the operator's pods, which NetworkPolicies admit; otherwise they admit its whole namespace",
  ),
  networkPolicyCidrs: listOf(
    CIDR_PATTERN,
    'address ranges such as 10.0.0.0/16',
    "Address ranges to admit to every workload's private ports, such as the control plane's",
  ),
  guardImage: text(
    'IMAGE',
    `spillway:${manifest.version}`,
    "This release's image, for the guard and jar downloads in jobs' pods; with none, a job that loses its JobManager stalls",
  ),
  deletionSeconds: live(
    whole([1, 86_400], 600, 'How long a deleted job may take to stop with its final savepoint'),
  ),
  jarHosts: hostList(
    'Hosts, *.domains and CIDRs that jars may come from, and * for every public host; otherwise public hosts only',
  ),
  jarPlainHttpRegistries: registryList('Registries, besides loopback ones, to reach without TLS'),
  jarMaxMib: whole([1, 16_384], 1024, 'Largest jar, in MiB'),
  jarSeconds: whole([1, 86_400], 600, 'Deadline for downloading a jar, and for uploading it'),
  jarCheckSeconds: live(
    whole([0, 86_400], 300, "How often to see whether a FlinkJob's tag has moved; 0 for never"),
  ),
  probeSeconds: live(whole([1, 600], 2, 'How often a hub probes each member')),
  hubId: dnsLabel(
    'What a hub marks its objects in members with; otherwise the UID of its kube-system namespace',
  ),
};

export type Settings = { [K in keyof typeof TABLE]: (typeof TABLE)[K]['default'] };

export const SETTINGS = Object.entries<SettingDefinition<unknown>>(TABLE).map(([key, setting]) => {
  const words = key.replace(/[A-Z]/g, '-$&').toLowerCase();
  return {
    ...setting,
    key: key as keyof Settings,
    /** The setting's key in a file or a ConfigMap. */
    name: words,
    flag: `--${words}`,
    variable: `SPILLWAY_${words.replaceAll('-', '_').toUpperCase()}`,
  };
});

export const DEFAULT_SETTINGS = Object.fromEntries(
  SETTINGS.map((each) => [each.key, each.default]),
) as Settings;

/** `source` says where the text was written. */
export function parseSetting(
  setting: SettingDefinition<unknown>,
  source: string,
  given: string,
  warn: (message: string) => void,
): unknown {
  try {
    return setting.parse(given);
  } catch (cause) {
    const message = `${source} is "${given}", but must be ${(cause as Error).message}`;
    if (!setting.isLenient) throw new Error(message, { cause });
    warn(`${message}; using ${String(setting.default)}`);
    return setting.default;
  }
}

/** A flag beats the environment, then come the file and the default. An empty variable counts as unset. */
export function resolveSettings(
  flags: Record<string, string | boolean | undefined>,
  env: NodeJS.ProcessEnv,
  file: Partial<Settings> = {},
  warn: (message: string) => void = () => undefined,
): Settings {
  const entries = SETTINGS.map((setting) => {
    const { key, flag, variable } = setting;
    const given = flags[key] ?? (env[variable] || undefined);
    if (given === undefined) return [key, file[key] ?? setting.default];
    return [key, parseSetting(setting, flags[key] === undefined ? variable : flag, String(given), warn)];
  });
  return Object.fromEntries(entries) as Settings;
}
