// How a FlinkSessionJob that Apache's operator has submitted is taken over.
import { CHECKPOINTS_KEY } from '../../../engines/flink/model/property-names.ts';
import type { SessionJobAdoption } from '../../../engines/flink/session-job/adapter.ts';
import type { FlinkSessionJob } from '../session-job/schema.ts';
import { configurationOf, toModel } from '../session-job/to-model.ts';
import { isForeign, readState } from '../status/write.ts';
import { readJob, readLaunch, whyUnsettled } from './recorded-launch.ts';
import { valueIn } from './running-config.ts';

export const sessionJobAdoption: SessionJobAdoption<FlinkSessionJob> = {
  isForeign: (resource) => isForeign(readState(resource), resource.status),
  whyNot: whyUnsettled,
  readForeign(resource, cluster, now, launch) {
    const { last, ...foreign } = readLaunch(resource, configurationOf(resource, cluster));
    const checkpoints = valueIn(
      configurationOf({ ...resource, spec: foreign.spec }, cluster),
      CHECKPOINTS_KEY,
    );
    const { policy } = toModel({ ...resource, spec: last }, cluster);
    return { ...foreign, job: readJob(resource, { policy, launch, now, checkpoints }) };
  },
};
