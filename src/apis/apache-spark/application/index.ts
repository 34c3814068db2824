// SparkApplication: its definition, and its adapter to the Spark engine.
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { renderDriver } from '../../../engines/spark/driver/render.ts';
import type { SparkApplicationAdapter } from '../../../engines/spark/model/application.ts';
import { forDisplay } from '../../../engines/spark/model/objects.ts';
import { driverPrivatePorts } from '../../../engines/spark/private-ports.ts';
import { STATE_NAMES } from '../history.ts';
import { APPLICATION_LABEL } from '../names.ts';
import { ABRIDGED, sparkColumnsWith } from '../schema.ts';
import { checkApplication } from './checks.ts';
import { applicationSchema, SPARK_APPLICATIONS, type SparkApplication } from './schema.ts';
import { readAttempt, readState, toStatus } from './status.ts';
import { toApplicationModel } from './to-model.ts';

export const sparkApplicationKind: ResourceDefinition<SparkApplication> = {
  resource: SPARK_APPLICATIONS,
  olderVersions: ['v1beta1'],
  shortNames: ['sparkapp'],
  // Kubeflow's operator has a kind of this name too.
  hasCommonName: true,
  schema: applicationSchema,
  abridged: ABRIDGED,
  columns: sparkColumnsWith({
    name: 'Attempt',
    type: 'integer',
    jsonPath: '.status.currentAttemptSummary.attemptInfo.id',
  }),
  check: checkApplication,
  privatePorts: (application) => driverPrivatePorts(toApplicationModel(application), readState(application)),
  foreignFinalizers: {
    pattern: /^sparkapplications\.spark\.apache\.org\/finalizer$/,
    removeWhileDeleting: true,
  },
  render(application) {
    const { number } = readAttempt(application);
    const { pod, driverResources, namedClaims } = renderDriver(toApplicationModel(application), number);
    return forDisplay(application, [...namedClaims, ...driverResources, pod]);
  },
};

export const applicationAdapter: SparkApplicationAdapter<SparkApplication> = {
  definition: sparkApplicationKind,
  nameLabel: APPLICATION_LABEL,
  phaseNames: STATE_NAMES,
  toModel: toApplicationModel,
  readState,
  toStatus,
};
