// plan and the job requests, on an API server with no nodes. Requests that succeed need pods, and are in test/e2e.
import { describe } from 'vitest';
import { useOperatorPerTest } from '../support/operator-per-test.ts';
import { jobRequests } from './commands/job-requests.ts';
import { plans } from './commands/plan.ts';

useOperatorPerTest();

describe('plan', plans);
describe('job requests', jobRequests);
