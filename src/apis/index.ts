// The only list of the APIs that Spillway serves. Run `make generate` after a change to it.
import type { Api } from '../contracts/api.ts';
import { apacheFlinkApi } from './apache-flink/index.ts';
import { apacheSparkApi } from './apache-spark/index.ts';
import { flinkClusterAdapter, flinkOperatorApi } from './flinkoperator/index.ts';
import { koperatorApi } from './koperator/index.ts';
import { flinkJobSource, spillwayApi } from './spillway/index.ts';

/** Where two have a kind of one name, a command that is given no group means the earlier. So add at the end. */
export const APIS: Api[] = [
  flinkOperatorApi(flinkJobSource),
  spillwayApi(flinkClusterAdapter),
  koperatorApi,
  apacheSparkApi,
  apacheFlinkApi,
];
