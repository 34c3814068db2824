// The rules that hold for a Flink cluster of any API. `spillway validate` and the operator both run exactly these.
import { readableTenureOf } from '../../../contracts/handover.ts';
import type { Finding } from '../../../schema/finding.ts';
import { invalid } from '../../../schema/spec-findings.ts';
import type { ParsedCluster } from '../cluster/adapter.ts';
import { COMPONENTS, managerOf, type Component } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import { checkProperties, checkVersion } from './configuration.ts';
import { checkFencing, checkTenure } from './failover.ts';
import { checkJar, checkJobSupport, checkStateStorage } from './job.ts';
import { checkPod, checkPorts } from './pods.ts';
import { checkSecretArguments, checkSecretProperties } from './secrets.ts';
import { checkSlots, memoryShortage } from './sizing.ts';
import { checkVariables } from './variables.ts';

/** An API's own findings, by topic, so that each is listed beside the engine's on that topic. */
export interface ApiFindings {
  deployment?: Iterable<Finding>;
  memory?(component: Component): Iterable<Finding>;
  /** About what the job runs and starts from. */
  submission?: Iterable<Finding>;
  job?: Iterable<Finding>;
}

export function* checkCluster(cluster: ParsedCluster, api: ApiFindings = {}): Generator<Finding> {
  const { model } = cluster;
  const { jobManager, job, fields } = model;
  yield* checkTenure(cluster);
  if (readableTenureOf(cluster)?.isFenced) yield* checkFencing(model);
  yield* checkVersion(model);
  yield* checkProperties(cluster);
  yield* checkVariables(model);
  yield* checkSecretProperties(cluster);
  yield* checkSecretArguments(model);
  yield* api.deployment ?? [];
  if (jobManager.replicas > 1 && !isHighlyAvailable(model))
    yield invalid(
      jobManager.fields.replicas,
      `more than one JobManager needs high-availability.type in ${fieldName(fields.properties)}; set that, or use 1`,
    );
  for (const component of COMPONENTS) {
    yield* checkPod(model, managerOf(model, component), component);
    yield* checkPorts(model, component);
    yield* api.memory?.(component) ?? [];
    yield* memoryShortage(model, component);
  }
  yield* checkSlots(model);
  if (!job) return;
  if (job.submitter) yield* checkPod(model, job.submitter);
  yield* api.submission ?? [];
  yield* checkJar(model, job);
  yield* checkStateStorage(model, job);
  yield* api.job ?? [];
  yield* checkJobSupport(model, job);
}
