// What `spillway migrate` needs to know of the operator that served an API before Spillway.
import type { KubeClient } from '../kube/client.ts';
import type { KubeObject, Resource } from '../schema/object.ts';

export interface Remark {
  /** A `blocker` stops the migration. A `difference` is only listed. */
  severity: 'blocker' | 'difference';
  /** What is the matter, and the remedy. The command puts the resource's name before it. */
  message: string;
}

export const blocker = (message: string): Remark => ({ severity: 'blocker', message });
export const difference = (message: string): Remark => ({ severity: 'difference', message });

export interface MigrationContext {
  read: Pick<KubeClient, 'get' | 'list'>;
  /** By file name, what the operator's pods mount from ConfigMaps. Empty if its Deployment has gone. */
  operatorFiles: Record<string, string>;
}

/** A change to another object: a merge patch, or with no `patch` its deletion. */
export interface ObjectEdit {
  resource: Resource;
  live: KubeObject;
  patch?: object;
}

/** What gives one resource back. Finalizers, annotations and Spillway's NetworkPolicies are the command's work. */
export interface HandBack {
  /** With a blocker among them, nothing is changed. */
  remarks: Remark[];
  /** The whole status, as that operator is to find it. Spillway's conditions are removed from it. */
  status?: object;
  /** They are made before the status is written, and again if the command is repeated before that. */
  edits?: ObjectEdit[];
}

/** The hooks get resources of every kind of the API, with status, and with the defaults of Spillway's CRD. */
export interface FormerOperator {
  /** The argument of `spillway migrate`. */
  name: string;
  /** How a sentence names it, such as `Koperator`. */
  title: string;
  /** The last part of its images' names, with no tag. */
  images: string[];
  /** The label of the resources with which it probes its own health. They are neither checked nor handed over. */
  probeLabel?: string;
  /** Judges a resource that Spillway has not run yet, before that operator is stopped and again after. */
  inspect?(resource: KubeObject, context: MigrationContext): Promise<Remark[]> | Remark[];
  /**
   * Puts that operator's settings in force in this process, before any resource is judged. `chartValues` give them
   * to Spillway's chart. `others` are the files of its further Deployments.
   */
  carrySettings?(
    operatorFiles: Record<string, string>,
    ...others: Record<string, string>[]
  ): { remarks: Remark[]; chartValues?: object };
  /**
   * Set if the operator has an API server of its own, which cannot serve Spillway. Its CRDs, webhooks and resources
   * then stay as they are, and what this returns goes into a file, for the user to apply elsewhere.
   */
  toManifest?(this: void, resource: KubeObject): KubeObject | undefined;
  /** What is left for the user to do after the hand-over, a sentence each. */
  nextSteps: string[];
  /**
   * Prepares a resource that Spillway has run for that operator, while neither runs. `saved` is the resource as
   * the migration found it, if it existed then.
   */
  handBack(
    resource: KubeObject,
    context: MigrationContext & { saved?: KubeObject },
  ): Promise<HandBack> | HandBack;
}
