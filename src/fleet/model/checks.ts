// The rules for the fleet's kinds that a schema cannot state.
import { invalidAt, type FieldPath, type Finding } from '../../schema/finding.ts';
import type { KubeObject } from '../../schema/object.ts';
import { invalid, warning } from '../../schema/spec-findings.ts';
import { checkAnnotations, checkLabels, isNamespaceName, isQualifiedName } from '../../manifests/metadata.ts';
import { parseTemplate } from '../scheduling/json-path.ts';
import type { Binding } from './binding.ts';
import type { Cluster } from './cluster.ts';
import { GRANT_REMEDY, isAggregationLabel, isGrantPointer, isRbac } from './grants.ts';
import { bindingName, clusterOfWork, isNamespaceKind } from './names.ts';
import { purgeOf, type Failover, type Placement, type ResourceSelector } from './placement.ts';
import type { OverridePolicy, Overriders, PropagationPolicy } from './policies.ts';
import { manifestsOf, type Work } from './work.ts';

const MAX_CLUSTER_NAME = 48;

function* checkSelectors({ metadata }: KubeObject, selectors: ResourceSelector[] = []): Generator<Finding> {
  for (const [index, { namespace, name, labelSelector }] of selectors.entries()) {
    if (metadata.namespace && namespace && namespace !== metadata.namespace)
      yield invalid(
        ['resourceSelectors', index, 'namespace'],
        'a namespaced policy reaches only its own namespace; remove the field, or use the cluster-wide kind',
      );
    if (name && labelSelector)
      yield warning(
        ['resourceSelectors', index, 'labelSelector'],
        'has no effect beside name; remove one of them',
      );
  }
}

function* checkSpread({ spreadConstraints = [] }: Placement): Generator<Finding> {
  const fields = spreadConstraints.map(({ spreadByField = 'cluster' }) => spreadByField);
  for (const [
    index,
    { spreadByField = 'cluster', minGroups = 1, maxGroups },
  ] of spreadConstraints.entries()) {
    const path = ['placement', 'spreadConstraints', index];
    if (fields.indexOf(spreadByField) < index)
      yield invalid(path, `repeats ${spreadByField}; remove one of them`);
    if (maxGroups && maxGroups < minGroups)
      yield invalid([...path, 'maxGroups'], 'must be at least minGroups');
    if (!fields.includes('cluster')) yield invalid(path, 'needs a constraint by cluster beside it; add one');
    if (spreadByField === 'zone' || spreadByField === 'provider')
      yield warning(
        path,
        `only leaves out clusters that have no ${spreadByField}; spread by region to count groups`,
      );
  }
}

function* checkPlacement(placement: Placement = {}): Generator<Finding> {
  const { clusterAffinity, clusterAffinities = [], clusterTolerations = [] } = placement;
  if (clusterAffinity && clusterAffinities.length > 0)
    yield invalid(
      ['placement', 'clusterAffinities'],
      'cannot be set beside clusterAffinity; remove one of them',
    );
  for (const [index, { affinityName }] of clusterAffinities.entries()) {
    const path = ['placement', 'clusterAffinities', index, 'affinityName'];
    if (affinityName.length > 32) yield invalid(path, 'must be at most 32 characters long');
    if (clusterAffinities.findIndex((other) => other.affinityName === affinityName) < index)
      yield invalid(path, 'is the name of an earlier group; choose another');
  }
  for (const [index, { operator }] of clusterTolerations.entries()) {
    if (operator && !['Equal', 'Exists'].includes(operator))
      yield invalid(['placement', 'clusterTolerations', index, 'operator'], 'must be Equal or Exists');
  }
  yield* checkSpread(placement);
}

function* checkFailover(failover: Failover = {}): Generator<Finding> {
  const { application } = failover;
  if (application?.gracePeriodSeconds !== undefined && purgeOf(application.purgeMode) !== 'Gracefully')
    yield invalid(
      ['failover', 'application', 'gracePeriodSeconds'],
      'goes only with purgeMode Gracefully; remove it',
    );
  for (const cause of ['application', 'cluster'] as const) {
    const { statePreservation, purgeMode } = failover[cause] ?? {};
    const path = ['failover', cause, 'statePreservation'];
    if (statePreservation && purgeOf(purgeMode) !== 'Directly')
      yield warning(path, 'its labels reach the new copy only with purgeMode Directly; set that');
    for (const [index, { aliasLabelName, jsonPath }] of (statePreservation?.rules ?? []).entries()) {
      if (!isQualifiedName(aliasLabelName))
        yield invalid(
          [...path, 'rules', index, 'aliasLabelName'],
          'must be a label key, such as example.com/job-id',
        );
      const parsed = parseTemplate(jsonPath);
      if ('problem' in parsed) yield invalid([...path, 'rules', index, 'jsonPath'], parsed.problem);
    }
  }
}

export function* checkPropagation(policy: PropagationPolicy): Generator<Finding> {
  const { resourceSelectors, preemption, suspension, failover, propagateDeps, placement } = policy.spec;
  if (resourceSelectors.length === 0) yield invalid(['resourceSelectors'], 'selects nothing; add a selector');
  if (preemption === 'Always' && resourceSelectors.some(({ name }) => !name))
    yield invalid(['preemption'], 'Always needs a name in every selector; add them, or use Never');
  if (suspension?.dispatching && suspension.dispatchingOnClusters?.clusterNames?.length)
    yield invalid(['suspension'], 'sets both dispatching and dispatchingOnClusters; remove one of them');
  if (failover?.application && !propagateDeps)
    yield warning(
      ['propagateDeps'],
      'is off, so a copy that fails over may lack its ConfigMaps and Secrets; set it to true',
    );
  yield* checkSelectors(policy, resourceSelectors);
  yield* checkPlacement(placement);
  yield* checkFailover(failover);
}

const IDENTITY_POINTER = /^\/(apiVersion|kind|metadata\/(name|namespace))$/;

function* checkOverriders(overriders: Overriders, path: FieldPath): Generator<Finding> {
  const {
    imageOverrider = [],
    labelsOverrider = [],
    annotationsOverrider = [],
    fieldOverrider = [],
    plaintext = [],
  } = overriders;
  for (const [index, { operator, value }] of imageOverrider.entries())
    if (operator !== 'remove' && !value)
      yield invalid([...path, 'imageOverrider', index, 'value'], `${operator} needs a value; add one`);
  for (const [index, { value }] of labelsOverrider.entries())
    yield* checkLabels(value, ['spec', ...path, 'labelsOverrider', index, 'value']);
  for (const [index, { value }] of annotationsOverrider.entries())
    yield* checkAnnotations(value, ['spec', ...path, 'annotationsOverrider', index, 'value']);
  for (const [index, { json = [], yaml = [] }] of fieldOverrider.entries()) {
    const at = [...path, 'fieldOverrider', index];
    if (json.length > 0 === yaml.length > 0) yield invalid(at, 'must have exactly one of json and yaml');
    if ([...json, ...yaml].some(({ operator, value }) => (operator === 'remove') !== (value === undefined)))
      yield invalid(at, 'add and replace need a value, and remove takes none');
  }
  for (const [index, edit] of plaintext.entries()) {
    if (IDENTITY_POINTER.test(edit.path))
      yield invalid(
        [...path, 'plaintext', index, 'path'],
        "an override cannot change an object's kind, name or namespace; make a second template",
      );
    if (edit.operator !== 'remove' && edit.value === undefined)
      yield invalid([...path, 'plaintext', index, 'value'], `${edit.operator} needs a value; add one`);
  }
}

/** The edits that would change what an RBAC object grants. The hub also compares the results. */
function* checkGrantEdits(overriders: Overriders, path: FieldPath): Generator<Finding> {
  const { imageOverrider = [], labelsOverrider = [], fieldOverrider = [], plaintext = [] } = overriders;
  const pointers = [
    ...imageOverrider.map(({ predicate }, i) => [
      predicate?.path,
      ['imageOverrider', i, 'predicate', 'path'],
    ]),
    ...fieldOverrider.map(({ fieldPath }, i) => [fieldPath, ['fieldOverrider', i, 'fieldPath']]),
    ...plaintext.map((edit, i) => [edit.path, ['plaintext', i, 'path']]),
  ] as [string | undefined, FieldPath][];
  for (const [pointer, at] of pointers)
    if (pointer && isGrantPointer(pointer)) yield invalid([...path, ...at], GRANT_REMEDY);
  for (const [index, { value }] of labelsOverrider.entries())
    for (const key of Object.keys(value).filter(isAggregationLabel))
      yield invalid([...path, 'labelsOverrider', index, 'value', key], GRANT_REMEDY);
}

function* checkNamespacedOverride({ spec }: OverridePolicy): Generator<Finding> {
  const { resourceSelectors = [], overrideRules = [], overriders = {} } = spec;
  for (const [index, selector] of resourceSelectors.entries())
    if (isNamespaceKind(selector) || (isRbac(selector) && selector.kind.startsWith('Cluster')))
      yield warning(
        ['resourceSelectors', index],
        `selects nothing, since a ${selector.kind} is in no namespace; use a ClusterOverridePolicy`,
      );
  if (resourceSelectors.length > 0 && !resourceSelectors.some(isRbac)) return;
  yield* checkGrantEdits(overriders, ['overriders']);
  for (const [index, rule] of overrideRules.entries())
    yield* checkGrantEdits(rule.overriders, ['overrideRules', index, 'overriders']);
}

export function* checkOverride(policy: OverridePolicy): Generator<Finding> {
  const { resourceSelectors, overrideRules = [], targetCluster, overriders = {} } = policy.spec;
  if (overrideRules.length > 0 && (targetCluster || Object.keys(overriders).length > 0))
    yield invalid(['overrideRules'], 'cannot be set beside targetCluster or overriders; make those a rule');
  yield* checkSelectors(policy, resourceSelectors);
  yield* checkOverriders(overriders, ['overriders']);
  for (const [index, rule] of overrideRules.entries())
    yield* checkOverriders(rule.overriders, ['overrideRules', index, 'overriders']);
  // A manifest that is validated offline may name no namespace.
  if (policy.kind === 'OverridePolicy') yield* checkNamespacedOverride(policy);
}

function isEndpoint(address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { protocol, username, password, search, hash } = new URL(address);
  return protocol === 'https:' && !(username || password || search || hash);
}

export function* checkCluster({ metadata, spec }: Cluster): Generator<Finding> {
  if (!isNamespaceName(metadata.name) || metadata.name.length > MAX_CLUSTER_NAME) {
    const message = `must be at most ${MAX_CLUSTER_NAME} lower-case letters, digits and "-", with a letter or digit at each end`;
    yield invalidAt(['metadata', 'name'], message);
  }
  if (spec.syncMode === 'Pull') return;
  if (!isEndpoint(spec.apiEndpoint ?? ''))
    yield invalid(['apiEndpoint'], 'must be an https:// address with no user, query or fragment');
  if (!spec.secretRef)
    yield invalid(['secretRef'], 'the hub needs a token for the member; "spillway join" makes one');
  if (spec.insecureSkipTLSVerification)
    yield warning(
      ['insecureSkipTLSVerification'],
      "whoever is on the path can read the member's token; put its CA in the Secret's caBundle",
    );
}

export function* checkBinding({ metadata, spec }: Binding): Generator<Finding> {
  const { namespace = metadata.namespace } = spec.resource;
  if (namespace !== metadata.namespace)
    yield invalid(['resource', 'namespace'], "must be the binding's own namespace");
  if (metadata.name !== bindingName(spec.resource))
    yield invalid(['resource'], `the binding of this object must be named ${bindingName(spec.resource)}`);
  yield* checkPlacement(spec.placement);
}

export function* checkWork(work: Work): Generator<Finding> {
  if (!clusterOfWork(work))
    yield invalidAt(['metadata', 'namespace'], 'must be karmada-es- and the name of a Cluster');
  for (const [index, { apiVersion, kind, metadata }] of manifestsOf(work).entries()) {
    if (![apiVersion, kind, metadata?.name].every((part) => typeof part === 'string' && part !== ''))
      yield invalid(['workload', 'manifests', index], 'needs apiVersion, kind and metadata.name; add them');
  }
}
