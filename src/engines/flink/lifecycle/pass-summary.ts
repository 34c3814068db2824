// How a pass has ended, for an API that restates this in status fields of its own.
import type { Readiness } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { JobManagerReport } from './report.ts';

export interface PassSummary {
  resource: KubeObject;
  spec: object;
  readiness: Readiness;
  report: JobManagerReport;
  /** The spec can be acted on, and asks for nothing but the launch that the pass began with. */
  isSpecLaunched: boolean;
  /** The present launch has its JobManager's workload, or its job has been submitted. */
  isDeployed: boolean;
  now: number;
}
