// What to do about each reason. A condition's message says what is wrong in this case; this adds the general remedy.
import { ADOPT_REMEDY } from '../schema/foreign.ts';
import type { Reason } from '../schema/reasons.ts';
import type { Health } from '../contracts/report.ts';
import { CHECKPOINT_ADVICE } from './format.ts';

/** The reasons that the view gives by itself, where no condition says how things stand. */
type ViewReason = 'NoStatus' | 'AnotherOperator' | 'SpecNotObserved' | 'NoPolicy' | 'Unreadable';

const PODS = 'Mend what keeps the pod from starting; "kubectl describe pod" and "kubectl logs" say more.';
const UNREACHABLE = "Check the pods' logs, network policies and the operator's permissions.";

const REMEDIES: [reasons: (Reason | ViewReason)[], advice: string][] = [
  [['NoStatus'], 'Check that Spillway is running, with this engine on, and that it watches this namespace.'],
  [['AnotherOperator'], `${ADOPT_REMEDY}.`],
  [['SpecNotObserved'], 'If this lasts, check that Spillway is running, and read its log.'],
  [
    ['NoPolicy'],
    'Create a PropagationPolicy that selects it. If there is one, check that the hub is running.',
  ],
  [['Paused'], 'Remove the annotation spillway.dev/paused to let Spillway act on it again.'],
  [['Deleting'], 'If this lasts, check that Spillway is running: its finalizer holds the resource.'],
  [['Unreadable'], 'Run "spillway install-crds", which updates the CRDs or says whose they are.'],

  [
    ['InvalidSpec', 'Unsupported', 'ChildRejected', 'FailoverUnsupported', 'ConfigRejected', 'TopicRejected'],
    'Correct the spec; "spillway validate" checks a manifest before you apply it. What runs is left alone.',
  ],
  [['ChangeRefused', 'RemovalRefused'], 'Put back what the edit changed.'],
  [['KindMissing'], 'Install that kind, or remove the field that needs it.'],
  [['NameTaken'], 'Delete the object that has the name, or rename this resource.'],
  [['Forbidden'], "Grant the operator's service account what the message names."],
  [['Retrying'], "Spillway keeps trying. If this lasts, read the operator's log."],
  [['PodTrouble', 'ImagePullFailed', 'ContainerFailing'], PODS],
  [['Unschedulable'], 'Make room for it, or lower its requests or widen where it may run.'],
  [
    ['WaitingForPods', 'WaitingForWorkers'],
    'If this lasts, "kubectl describe pod" says what holds the pods up.',
  ],
  [['JobManagerUnreachable', 'KafkaUnreachable', 'MasterUnreachable'], UNREACHABLE],
  [['ClusterNotFound', 'NotSessionCluster'], 'Create the cluster, or correct its name in the spec.'],
  [['SnapshotFailed', 'SnapshotAbandoned'], 'It is not tried again. Mend the cause, and create another.'],
  [['WaitingForCluster'], 'If this lasts, see the status of its cluster.'],
  [['Suspended'], 'It goes on once the suspension is lifted.'],

  [
    ['JarUnauthorized', 'JarNotFound', 'JarUnreachable'],
    "Mend the jar's address, its credentials or the network.",
  ],
  [['JarCorrupt', 'JarInvalid'], 'Publish the jar again.'],
  [['JarHostRefused', 'JarTooLarge'], "Move the jar, or change the operator's limits on jars."],
  [['PreflightFailed'], "Mend what keeps the check's pod from running; often its image cannot be pulled."],
  [['ImageUnavailable'], 'Correct the image that the message names, or push it. Whatever runs goes on.'],
  [['ReferenceMissing'], 'Create what the message names, or correct that field. Whatever runs goes on.'],
  [['SavepointOverdue'], 'Relieve the back pressure, undo the edit, or set takeSavepointOnUpdate to false.'],
  [['NoSavepointDirectory'], 'Set savepointsDir to a place that outlasts the pods.'],
  [
    ['SavepointFailed'],
    'Spillway tries again. Check the savepoint directory, and the job for back pressure.',
  ],
  [['RolledBack'], 'Mend the cause, and apply a changed spec.'],
  [
    ['JobFailed', 'DeployFailed', 'JobCancelled'],
    "The JobManager's log says more. Apply a changed spec, or request a restart, to launch the job again.",
  ],
  [['TasksNotRunning', 'Recovering', 'BackingOff'], "If this lasts, read the JobManager's log."],
  [['CheckpointsOverdue'], CHECKPOINT_ADVICE],
  [['EarlierState'], 'See that nothing else runs the job, and request a restart from Latest or Empty.'],
  [['JobLost', 'StateUnknown'], "Find the job's newest state, and request a restart from it."],
  [['StateMissing', 'StateUnreadable'], 'Put the state back, or request a restart from other state.'],
  [['StateUnreachable', 'StateTooOld'], 'Change the spec so that the state can be used.'],
  [['StoreUnreachable'], "Check the checkpoint store's credentials, the network and the volume's owner."],
  [['StoreDiffers'], 'Give both members the same store. The old copy may still be running.'],
  [['Superseded'], 'Delete this copy; it runs nothing.'],
  [['UnknownFormat'], 'Run the later Spillway that wrote the record.'],

  [['Rolling'], 'Each node restarts as soon as that is safe. If this lasts, look for replicas that lag.'],
  [['WaitingForAddress'], "If this lasts, check the cluster's load balancer controller."],
  [['ClusterIdUnknown'], 'Add CLUSTER_ID to spec.envs.'],
  [['SecretUnusable'], 'Mend the Secret.'],
  [['NoNodeAddress'], 'Change nodePortNodeAddressType.'],
  [['TopicExists'], 'Make the spec match the topic first, and edit it afterwards.'],
  [['NotAllowed'], "Ask the cluster's owner to list this namespace in allowedNamespaces, or use its prefix."],
  [['PrincipalReserved'], 'Give the user another name.'],
  [['Duplicate'], 'Delete one of the two resources.'],

  [
    [
      'Failed',
      'DriverEvicted',
      'SchedulingFailure',
      'DriverStartTimedOut',
      'DriverReadyTimedOut',
      'ExecutorsStartTimedOut',
    ],
    "The driver's log and Events say more. To run it again, delete the application and create it anew.",
  ],
  [['StuckTerminating'], "Bring the pod's node back. If it is off for good, delete the Node."],

  [['NoClusterFit'], "Widen the policy's placement, or make a member ready that it allows."],
  [['WaitingForMember'], 'If this lasts, check that Spillway is running in that member.'],
  [
    ['MemberNotReady', 'Tolerating', 'Tolerated', 'NoDestination', 'ClusterNotReachable', 'ClusterNotReady'],
    "Check the member's API server, and the network between it and the hub.",
  ],
  [['FailoverNotConfigured'], 'Bring the member back, or add failover.cluster to the policy.'],
  [['CredentialsRefused', 'NoCredentials'], 'Run "spillway join" again.'],
  [['OverrideFailed'], 'Correct the override policy.'],
  [['Conflict'], "Delete the member's own object, or set conflictResolution: Overwrite in the policy."],
  [['WouldLoseData'], 'Keep it in that member, or copy its data and then annotate it as the message says.'],
  [['MoveFailed'], 'Mend the destination, and run "spillway move".'],
];

const BY_REASON = new Map<string, string>(
  REMEDIES.flatMap(([reasons, advice]) => reasons.map((reason) => [reason, advice] as const)),
);

export function adviceFor(health: Health, reason: string): string | undefined {
  if (health === 'Ready') return undefined;
  const fallback =
    health === 'Stalled'
      ? 'Mend what the message names. Spillway keeps trying, so that is enough.'
      : 'Nothing yet: Spillway is working on it.';
  return BY_REASON.get(reason) ?? fallback;
}
