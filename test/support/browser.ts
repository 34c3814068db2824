// Chromium and the dashboard, for tests of the page.
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { startBrowser } from '../../sandbox/browser.ts';
import { startCli } from './status-command.ts';

let browser: Browser;

export function useBrowser() {
  beforeAll(async () => {
    browser = await startBrowser(console.log);
  });
  afterAll(() => browser?.close());
}

export async function startDashboard(kubeconfig: string, ...flags: string[]) {
  const server = startCli('dashboard', '--kubeconfig', kubeconfig, '--port', '0', ...flags);
  const [url] = await server.says(/http:\S+(?=\n)/);
  const { origin, port, searchParams } = new URL(url);
  return { ...server, url, origin, port, token: searchParams.get('token') };
}

/**
 * Opens a page. The test fails if the page throws, breaks its policy, opens a dialog or asks anything of another
 * origin.
 */
export async function openPage(url: string, options: BrowserContextOptions = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const offences: string[] = [];
  page.on('pageerror', (error) => offences.push(error.message));
  page.on('dialog', (dialog) => offences.push(`a dialog: ${dialog.message()}`));
  page.on(
    'console',
    (line) => /Content Security Policy|Trusted/i.test(line.text()) && offences.push(line.text()),
  );
  page.on(
    'request',
    (request) => request.url().startsWith(new URL(url).origin) || offences.push(request.url()),
  );
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') console.error(await page.locator('body').innerText());
    await context.close();
    expect(offences).toEqual([]);
  });
  await page.goto(url);
  const panel = page.getByRole('complementary');
  return {
    page,
    panel,
    rows: page.locator('.list tbody tr[aria-rowindex]'),
    row: (name: string) =>
      page.getByRole('row').filter({ has: page.getByRole('link', { name, exact: true }) }),
    section: (name: string) => panel.getByRole('region', { name }),
    shows: (text: string | RegExp) => page.getByText(text).first().waitFor(),
    /** With SPILLWAY_SCREENSHOTS set to a folder, saves a picture there. */
    picture: async (name: string) => {
      const folder = process.env.SPILLWAY_SCREENSHOTS;
      if (folder) await page.screenshot({ path: `${folder}/${name}.png` });
    },
  };
}
