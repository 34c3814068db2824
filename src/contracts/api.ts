// What an API group gives the rest of Spillway. `src/apis/index.ts` lists them, and CRDs, roles, health checks,
// controllers, the hub, the views and the commands all follow from that list.
import type { Permission } from '../kube/rbac.ts';
import type { Environment } from '../runtime/controller/reconciler.ts';
import type { Runnable } from '../runtime/controller/runnable.ts';
import type { ForeignKeys } from '../runtime/settings/foreign-keys.ts';
import type { Settings } from '../runtime/settings/settings.ts';
import type { Series } from '../runtime/telemetry/series.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import type { FormerOperator } from './former-operator.ts';
import type { Interpreter } from './interpreter.ts';
import type { Presenter } from './presenter.ts';
import type { PreviewContext, Previewer } from './preview.ts';

export interface ApiKind {
  /** The CRD, its checks, its private ports and its former operator's finalizers. */
  definition: ResourceDefinition;
  /** How a hub places it. */
  interpreter: Interpreter;
  /** How `status` and the dashboard show it. */
  presenter: Presenter;
}

export interface Api {
  /** What `--apis` and the chart call it, such as `apache-flink`. */
  name: string;
  group: string;
  /** The engine that runs its workloads, as `--engines` names it. */
  engine: 'flink' | 'kafka' | 'spark';
  /**
   * When a member that is given no `--engines` runs it: `always`, or while its CRDs are `detected` to be Spillway's.
   * An `opt-in` API is left out, CRDs included, unless `--apis` names it.
   */
  activation: 'always' | 'detected' | 'opt-in';
  kinds: ApiKind[];
  /** What it needs in a member, beyond access to its own kinds and its engine's permissions. */
  permissions?: Permission[];
  /** The configuration keys of the operator that first served it. */
  settingKeys?: ForeignKeys;
  /** The operator that `spillway migrate` takes its resources from. It loads on demand. */
  formerOperator?(): Promise<FormerOperator>;
  /** Reads the files that its settings name, once, before any resource is looked at. Gives warnings. */
  configure?(settings: Settings): Promise<string[]>;
  /** The metrics that its reconcilers measure. */
  series: Series[];
  /** Loads their code only now, so that a hub or an offline command does not pay for it. */
  controllers(environment: Environment): Promise<Runnable[]>;
  /** One for each kind, for `spillway plan`. They load on demand too. */
  previewers(previewContext: PreviewContext): Promise<Previewer[]>;
}
