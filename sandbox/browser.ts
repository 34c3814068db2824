import { chromium, type Browser } from 'playwright-core';
import { findProgram } from './command.ts';
import { installDebian, systemPath } from './host/debian.ts';
import { silent, type Progress } from './progress.ts';

/** A minimal Debian has no font that the dashboard asks for. */
const PACKAGES = ['chromium', 'fonts-inter', 'fonts-dejavu-core'];

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  // No name resolves, so neither a page nor the browser itself can leave the machine.
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

async function chromiumPath(progress: Progress): Promise<string> {
  const found = process.env.SPILLWAY_CHROMIUM || findProgram('chromium');
  if (found) return found;
  if (process.getuid?.() === 0 && findProgram('apt-get', systemPath)) await installDebian(PACKAGES, progress);
  const installed = findProgram('chromium', systemPath);
  if (installed) return installed;
  throw new Error(
    "The dashboard's tests need Chromium: put it on the PATH, or name it in SPILLWAY_CHROMIUM.",
  );
}

/** Headless Chromium, which is installed on first use if this is root on Debian. */
export async function startBrowser(progress: Progress = silent): Promise<Browser> {
  return chromium.launch({ executablePath: await chromiumPath(progress), args: FLAGS });
}
