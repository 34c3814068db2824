import { afterEach, beforeEach } from 'vitest';
import { sparkImage } from '../../sandbox/images/spark.ts';
import { openNamespace, type Namespace } from './namespace.ts';
import { addAccount, dump } from './spark.ts';
import { useTestbed, type Testbed } from './testbed.ts';

export let ns: Namespace;

/** Real nodes with Spark's image, and for each test a namespace with the driver's account. */
export function useSparkTestbed(): Testbed {
  const testbed = useTestbed([sparkImage.name]);
  beforeEach(async () => {
    ns = await openNamespace(testbed.kubeconfig);
    await addAccount(ns);
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') await dump(ns);
    await ns.kubectl(['delete', 'namespace', ns.name, '--wait=false']);
    await ns.close();
  });
  return testbed;
}
