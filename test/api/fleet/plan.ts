import { expect, test } from 'vitest';
import { kubectl } from '../../../sandbox/kubectl.ts';
import { merged } from '../../../sandbox/merged.ts';
import { asInput, planIn } from '../../support/command-line.ts';
import { conditionOf } from '../../support/conditions.ts';
import { flinkSession, on, overrideFor, policyFor } from '../../support/fleet-manifests.ts';
import { clustersOf, holds, type Fleet } from '../../support/fleet.ts';
import { disk, kafkaCluster } from '../../support/kafka-manifests.ts';

export function planOnTheHub(fleet: Fleet) {
  async function open() {
    const ns = await fleet.namespace();
    const site = { name: ns.name, kubeconfig: fleet.hub.kubeconfig };
    async function planThenApply(...objects: object[]) {
      const items = await planIn(site, ...objects);
      await kubectl(site.kubeconfig, ['-n', ns.name, 'apply', '-f', '-'], { input: asInput(objects) });
      return items;
    }
    return { ...ns, planThenApply };
  }

  test('it says where a template goes, and what a policy does to it', async () => {
    const { planThenApply, ...ns } = await open();
    const session = flinkSession('session');
    expect((await planThenApply(session))[0].notes).toEqual([
      expect.stringContaining('No policy selects it'),
    ]);

    const [created] = await planThenApply(policyFor(session, on('m1', 'm2')));
    expect(created.steps).toEqual([`FlinkCluster ${ns.name}/session: place in m1, m2; no restart`]);
    await ns.binding(session, (found) => clustersOf(found) === 'm1,m2' && holds('FullyApplied')(found));

    const [moved] = await planThenApply(policyFor(session, on('m2', 'm3')));
    expect(moved.summary).toBe(`FlinkCluster ${ns.name}/session: place in m3, then leave m1`);
    await ns.m3.until('FlinkCluster', 'session');
    await ns.m1.gone('FlinkCluster', 'session');

    const [refused] = await planThenApply(policyFor(session, on('nowhere')));
    const { message } = conditionOf(await ns.binding(session, holds('Stalled', refused.reason)), 'Stalled');
    expect(refused.summary).toBe(`refused: FlinkCluster ${ns.name}/session: ${message}`);
  });

  test('it ends, though a binding takes other objects along', async () => {
    const { planThenApply, ...ns } = await open();
    const needing = (name: string) => flinkSession('session', { envFrom: [{ configMapRef: { name } }] });
    await planThenApply(needing('a'), policyFor(needing('a'), on('m1'), { propagateDeps: true }));
    await ns.m1.until('FlinkCluster', 'session');
    expect((await planThenApply(needing('b')))[0].summary).toMatch(/^m1: /);
  });

  test("it says what each member's copy would do, after overrides", async () => {
    const { planThenApply, ...ns } = await open();
    const kafka = kafkaCluster();
    const pinned = {
      plaintext: [{ operator: 'replace', path: '/spec/clusterImage', value: 'apache/kafka:4.1.0' }],
    };
    await planThenApply(overrideFor(kafka, { m2: pinned }));
    const [first] = await planThenApply(kafka, policyFor(kafka, on('m1', 'm2')));
    expect(first).toMatchObject({ summary: 'create', steps: ['Create a copy in m1, m2'] });
    await ns.binding(kafka, holds('FullyApplied'));

    const [edited] = await planThenApply(kafkaCluster({ clusterImage: 'apache/kafka:4.1.2' }));
    expect(edited.summary).toBe('m1: roll 3 brokers');
    await ns.m1.until('KafkaCluster', 'kafka', ({ metadata }) => metadata.generation === 2);
    await ns.binding(kafka, holds('FullyApplied'));
    expect((await ns.m2.get('KafkaCluster', 'kafka')).metadata.generation).toBe(1);
  });

  test("it refuses a change of a Kafka claim that the member's operator would refuse", async () => {
    const { planThenApply, ...ns } = await open();
    const kafka = kafkaCluster();
    await planThenApply(kafka, policyFor(kafka, on('m1')));
    await ns.binding(kafka, holds('FullyApplied'));
    const site = { name: ns.name, kubeconfig: fleet.hub.kubeconfig };
    const planWith = async (storage: object) =>
      (
        await planIn(
          site,
          merged(kafka, { spec: { brokerConfigGroups: { small: { storageConfigs: [storage] } } } }),
        )
      )[0];

    const refusal = (words: string) => ({
      action: 'Refused',
      reason: 'ChangeRefused',
      summary: expect.stringMatching(`^refused: m1: .*${words}`),
    });
    expect(await planWith(disk('/kafka-logs', '1Mi'))).toMatchObject(refusal('has 1Gi and cannot shrink'));
    expect(
      await planWith(merged(disk('/kafka-logs'), { pvcSpec: { storageClassName: 'fast' } })),
    ).toMatchObject(refusal('cannot change its storage class'));
    expect((await planWith(disk('/kafka-logs', '2Gi'))).summary).toBe('m1: update; no restart');
  });
}
