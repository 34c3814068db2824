import { get, request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../../../sandbox/wait.ts';
import { startLink } from '../../../sandbox/link.ts';
import { openPage, startDashboard } from '../../support/browser.ts';
import { secret } from '../../support/fleet-manifests.ts';
import { serve } from '../../support/jars.ts';
import { kafkaTopic } from '../../support/kafka-manifests.ts';
import { namespaceForTest } from '../../support/operators.ts';
import {
  minutesAgo,
  PASSWORD,
  retriedApplication,
  rollingKafka,
  runningJob,
  readiness,
} from '../../support/view-manifests.ts';
import { mergedKubeconfig, report, startCli } from '../../support/status-command.ts';
import {
  isForFlink,
  placeRunningJob,
  createWithStatus,
  proxyForTest,
  readerOf,
  stuckFlink,
  type Testbed,
} from './testbed.ts';

const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>';

function ask(url: string, options: object = {}): Promise<{ code?: number; headers: any }> {
  return new Promise((resolve, reject) => {
    const sent = request(url, { ...options, timeout: 30_000 }, (response) => {
      resolve({ code: response.statusCode, headers: response.headers });
      response.destroy();
    });
    sent.on('error', reject).end();
  });
}

export function dashboard(testbed: Testbed) {
  test('answers only GET, under a loopback name, with its token, and stops on Ctrl-C with a stream open', async () => {
    const { url, origin, port, token, child, ended } = await startDashboard(testbed.east.kubeconfig);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[\da-f]{48}$/);
    const authorization = `Bearer ${token}`;
    const codeOf = async (path: string, { headers, method }: { headers?: object; method?: string } = {}) =>
      (await ask(`${origin}/${path}`, { method, headers: { authorization, ...headers } })).code;
    for (const path of ['events', 'events?workload=flinkcluster/a/b', 'token']) {
      expect((await ask(`${origin}/${path}`)).code).toBe(401);
      for (const wrong of [
        'Bearer',
        `Bearer ${'0'.repeat(48)}`,
        authorization.slice(0, -1),
        `${authorization}0`,
      ])
        expect(await codeOf(path, { headers: { authorization: wrong } })).toBe(401);
    }
    expect((await ask(url)).headers['content-security-policy']).toMatch(
      /^default-src 'none'; script-src 'self';/,
    );
    for (const path of ['', 'page.js', 'events']) {
      expect(await codeOf(path, { headers: { host: 'localhost:9000' } })).toBe(200);
      for (const host of [`other.example:${port}`, 'localhost.other.example', '127.0.0.1.other.example'])
        expect(await codeOf(path, { headers: { host } })).toBe(403);
      expect(await codeOf(path, { method: 'POST' })).toBe(405);
    }
    expect(await codeOf('events', { headers: { 'sec-fetch-site': 'cross-site' } })).toBe(403);
    expect(await codeOf('spillway.js')).toBe(404);
    expect(
      await startCli('dashboard', '--kubeconfig', testbed.east.kubeconfig, '-p', port).ended,
    ).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('it is in use; choose another with --port'),
    });
    await new Promise((resolve) =>
      get(`${origin}/events`, { headers: { authorization } }, (response) =>
        resolve(response.on('error', () => undefined)),
      ),
    );
    child.kill('SIGINT');
    expect(await ended).toMatchObject({ code: 0, stderr: '' });
  });

  test('needs its token once in a browser, and gives it to no other server', async () => {
    const ns = await namespaceForTest(testbed.east);
    await createWithStatus(ns, kafkaTopic('clicks'));
    const { url, origin, token } = await startDashboard(ns.kubeconfig, '-n', ns.name);
    const link = `${origin}/#/kafkatopic/${ns.name}/clicks`;
    const { page, panel, shows, picture } = await openPage(link);
    const isOpen = () => panel.getByRole('heading', { name: 'clicks' }).waitFor();
    await shows('This page needs a token');
    expect(await page.locator('body').innerText()).not.toContain(ns.name);
    await picture('no-token');

    const tab = await page.context().newPage();
    const referers: unknown[] = [];
    tab.on('request', (request) => referers.push(request.headers().referer));
    await tab.goto(`${url}#/?q=cli`);
    await tab.getByRole('link', { name: 'clicks' }).waitFor();
    expect(tab.url()).toBe(`${origin}/#/?q=cli`);
    expect(referers.filter(Boolean)).toEqual([]);
    await isOpen();

    // Neither a second dashboard nor an outdated address displaces the token.
    const second = await startDashboard(ns.kubeconfig, '-n', ns.name);
    expect(second.token).not.toBe(token);
    for (const address of [second.url, `${origin}/?token=${second.token}`, `${origin}/?token=%E2%80%A6`]) {
      await tab.goto(address);
      await tab.getByRole('link', { name: 'clicks' }).waitFor();
    }
    await page.reload();
    await isOpen();

    const neighbour = await serve((_, reply) => reply.end());
    await tab.goto(neighbour.origin);
    expect(JSON.stringify(neighbour.requests.map(({ headers }) => headers))).not.toContain(token);
    expect(await page.context().cookies()).toEqual([]);
  });

  test('goes from loading to empty to live, shows each engine in full, and keeps text as text and secrets out', async () => {
    const ns = await namespaceForTest(testbed.east);
    const proxy = await proxyForTest(testbed.east);
    let release!: (nothing?: undefined) => void;
    const released = new Promise<undefined>((resolve) => (release = resolve));
    proxy.intercept((each) => stuckFlink(each, `${MARKUP} ${PASSWORD}`) ?? released);
    const { url, origin, token } = await startDashboard(proxy.kubeconfig, '-n', ns.name);
    const { page, panel, row, section, shows, picture } = await openPage(url);
    await shows('Loading…');
    release();
    await shows(`No workloads in namespace ${ns.name}`);
    await picture('empty');

    const broken = runningJob('enrich', undefined, {
      ...readiness('Stalled', 'JobFailed', `The job failed. Cause: ${MARKUP} ${PASSWORD}`),
      components: { job: { state: 'Failed' } },
    });
    await createWithStatus(
      ns,
      runningJob('orders'),
      broken,
      rollingKafka('kafka'),
      retriedApplication('report'),
      kafkaTopic('clicks'),
      secret('keys'),
    );
    await row('orders').getByText('20m ago, overdue').click();
    await section('Checkpoints').getByText(`Checkpoint 43 failed: ${MARKUP} ***`).waitFor();
    await section('Savepoints').getByText('s3://bucket/savepoints/savepoint-1').waitFor();
    await section('Timeline').getByText('Launched revision 2').waitFor();
    const involvedObject = {
      kind: 'FlinkCluster',
      namespace: ns.name,
      name: 'orders',
      uid: (await ns.get('FlinkCluster', 'orders')).metadata.uid,
    };
    const news = {
      type: 'Warning',
      reason: 'RollingBack',
      message: `Going back, as ${PASSWORD} is refused`,
      lastTimestamp: minutesAgo(0),
    };
    await ns.create({ apiVersion: 'v1', kind: 'Event', metadata: { name: 'news' }, involvedObject, ...news });
    await section('Timeline').getByText('Going back, as *** is refused').waitFor();
    await picture('job');

    await row('enrich').click();
    await panel.getByText(`Cause: ${MARKUP} ***`).waitFor();
    await panel.getByText("The JobManager's log says more").waitFor();
    expect(await page.locator('main img, aside img, body script').count()).toBe(0);
    await waitFor('the title', async () => (await page.title()) === 'enrich · fault-proxy · Spillway');

    await row('report').click();
    await section('Attempts')
      .getByRole('row', { name: /^0 Failed .* The driver ran out of memory$/ })
      .waitFor();
    await section('Timeline').getByText('Submitted').waitFor();
    await picture('spark');

    await page.emulateMedia({ colorScheme: 'dark' });
    await row('kafka').click();
    await section('Brokers').getByText('1 of 3 restarted').waitFor();
    await ns.patch(
      'KafkaCluster',
      'kafka',
      { status: { brokersState: { 1: { configurationState: 'ConfigInSync' } } } },
      'status',
    );
    await section('Brokers').getByText('2 of 3 restarted').waitFor();
    await section('Brokers')
      .getByRole('row', { name: '1 broker, controller 3.9.1 NotReady Current' })
      .waitFor();
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(14, 17, 22)');
    await picture('kafka-dark');

    await page.setViewportSize({ width: 380, height: 720 });
    await picture('narrow-panel');
    await ns.remove('KafkaCluster', 'kafka');
    await shows('Not found');
    await page.getByRole('link', { name: 'Close' }).click();
    await row('orders').waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(380);
    await picture('narrow');

    const { body } = await fetch(`${origin}/events`, { headers: { authorization: `Bearer ${token}` } });
    let firstUpdate = '';
    for await (const text of body!.pipeThrough(new TextDecoderStream()))
      if (/"changed".*\n\n/.test((firstUpdate += text))) break;
    expect(firstUpdate).toContain('savepoint-1');
    expect(firstUpdate).not.toMatch(/hunter2|flinkProperties|"spec"/);
    expect(
      proxy.requests.filter(({ method, path }) => method !== 'GET' || /secrets|configmaps|works/.test(path)),
    ).toEqual([]);

    // Nothing is asked on behalf of a page that has gone.
    await page.goto('about:blank');
    await waitFor(
      "the panel's watches to end",
      () => proxy.watches.open('/events').length + proxy.watches.open('/pods').length === 0,
    );
    expect(proxy.requests.some(isForFlink)).toBe(true);
  });

  test('says which link is down, keeps what it knew, and catches up by itself', async () => {
    const ns = await namespaceForTest(testbed.east);
    await createWithStatus(ns, kafkaTopic('before'));
    const link = await startLink(testbed.east.url);
    onTestFinished(() => link.stop());
    const kubeconfig = await mergedKubeconfig({ east: { kubeconfig: ns.kubeconfig, server: link.url } });
    const server = await startDashboard(kubeconfig, '-n', ns.name);
    const { page, row, rows, shows, picture } = await openPage(server.url);
    const connection = (text: string) =>
      page.getByRole('status', { name: 'Connection' }).getByText(text).waitFor();
    await connection('Live');

    link.set('cut');
    await connection('Cluster unreachable');
    await shows('This is what was last known');
    await createWithStatus(ns, kafkaTopic('during'));
    expect(await rows.count()).toBe(1);
    await picture('outage');
    link.set('up');
    await row('during').waitFor();
    await connection('Live');

    server.child.kill('SIGKILL');
    await connection('Disconnected');
    await ns.remove('KafkaTopic', 'before');
    expect(await rows.count()).toBe(2);
    await picture('disconnected');
    const restarted = await startDashboard(kubeconfig, '-n', ns.name, '-p', server.port);
    await connection('Token needed');
    await shows('The dashboard was restarted');
    await picture('restarted');
    await (await page.context().newPage()).goto(restarted.url);
    await connection('Live');
    expect(await rows.getByRole('link').allInnerTexts()).toEqual(['during']);
  });

  test("falls back to the context's namespace, and names the kinds that are forbidden", async () => {
    const ns = await namespaceForTest(testbed.east);
    await createWithStatus(ns, kafkaTopic('mine'), rollingKafka('hidden'));
    const reader = await readerOf(ns, 'kafkatopics');
    await waitFor('the role to take effect', () => report(reader));
    const { rows, shows, picture } = await openPage((await startDashboard(reader)).url);
    await shows(`You may not read kafkatopics in all namespaces, so only ${ns.name} is shown`);
    await shows(/You may not read flinkclusters, flinkjobs, kafkaclusters/);
    expect(await rows.getByRole('link').allInnerTexts()).toEqual(['mine']);
    await picture('forbidden');
  });

  test("shows a hub's members, and what runs on each", async () => {
    const hub = await placeRunningJob(testbed);
    const { page, rows, row, section, picture } = await openPage(
      (await startDashboard(hub.kubeconfig, '-n', hub.name)).url,
    );
    const east = page.getByRole('navigation', { name: 'Members' }).getByRole('link');
    await row('stray').getByText('NoPolicy').waitFor();
    await east.getByText('1 workload').click();
    await row('stray').waitFor({ state: 'detached' });
    await rows.getByText('east', { exact: true }).click();
    await section('Checkpoints').getByText('--member-context east=CONTEXT').waitFor();
    testbed.link.set('cut');
    await east.getByText('NotReady', { exact: true }).waitFor();
    await row('orders').getByText('Reconciling').waitFor();
    await section('Job').getByText('Running, when last heard of').waitFor();
    await picture('hub');
  });

  test('draws only the rows in view of 1,000, and has filters, keys and deep links', async () => {
    const ns = await namespaceForTest(testbed.east);
    const names = Array.from({ length: 1000 }, (_, index) => `topic-${index}`);
    await Promise.all(
      Array.from({ length: 16 }, async () => {
        for (let name = names.pop(); name; name = names.pop()) await ns.create(kafkaTopic(name));
      }),
    );
    expect((await report(ns.kubeconfig, '-n', ns.name)).workloads).toHaveLength(1000);
    const { url } = await startDashboard(ns.kubeconfig, '-n', ns.name);
    const { page, panel, rows, row, shows, picture } = await openPage(
      `${url}#/kafkatopic/${ns.name}/topic-700`,
    );
    const isOpen = (name: string) => panel.getByRole('heading', { name, exact: true }).waitFor();
    await isOpen('topic-700');
    await page.getByRole('button', { name: 'All 1000' }).waitFor();
    await page.keyboard.press('j');
    await isOpen('topic-701');
    await row('topic-701').waitFor();
    const box = (await row('topic-701').boundingBox())!;
    expect([box.height, box.y > 0, box.y + box.height <= 900]).toEqual([48, true, true]);
    expect(await rows.count()).toBeLessThan(50);
    await picture('thousand');

    await page.keyboard.press('Escape');
    await panel.waitFor({ state: 'detached' });
    await page.keyboard.type('/TOPIC-99');
    await page.getByRole('button', { name: 'All 11' }).waitFor();
    await page.keyboard.press('Enter');
    await page.keyboard.press('ArrowDown');
    await isOpen('topic-990');
    await page.reload();
    await isOpen('topic-990');
    expect(await rows.count()).toBe(11);

    await ns.patch(
      'KafkaTopic',
      'topic-995',
      { status: readiness('Stalled', 'TopicExists', 'It differs') },
      'status',
    );
    await rows.first().getByText('TopicExists').waitFor();
    await page.getByRole('button', { name: 'Stalled 1' }).click();
    await row('topic-990').waitFor({ state: 'detached' });
    await page.getByRole('searchbox').fill('absent');
    await shows('Nothing matches');
    await page.getByRole('link', { name: 'Clear the filters' }).click();
    await page.getByRole('button', { name: 'All 1000' }).waitFor();
    await page.goBack();
    await shows('Nothing matches');
  });
}
