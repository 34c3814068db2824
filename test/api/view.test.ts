// One file, so that its parts share two API servers.
import { describe } from 'vitest';
import { useBrowser } from '../support/browser.ts';
import { dashboard } from './view/dashboard.ts';
import { jobHealth } from './view/job-health.ts';
import { protection } from './view/protection.ts';
import { useTestbed } from './view/testbed.ts';
import { statusOfACluster, statusOfAHub } from './view/status.ts';

const testbed = useTestbed();
useBrowser();

describe('status', () => statusOfACluster(testbed));
describe('status on a hub', () => statusOfAHub(testbed));
describe("what a job's state survives", () => protection(testbed));
describe("a job's health", () => jobHealth(testbed));
describe('the dashboard', () => dashboard(testbed));
