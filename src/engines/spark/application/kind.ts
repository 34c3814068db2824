import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { renderDriver } from '../driver/render.ts';
import { applicationSchema, SPARK_APPLICATIONS, type SparkApplication } from '../model/application.ts';
import { ABRIDGED, sparkColumnsWith } from '../model/fields.ts';
import { forDisplay } from '../model/objects.ts';
import { driverPrivatePorts } from '../private-ports.ts';
import { checkApplication } from './checks.ts';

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
  privatePorts: driverPrivatePorts,
  foreignFinalizers: {
    pattern: /^sparkapplications\.spark\.apache\.org\/finalizer$/,
    removeWhileDeleting: true,
  },
  render(application) {
    const { pod, driverResources, namedClaims } = renderDriver(application);
    return forDisplay(application, [...namedClaims, ...driverResources, pod]);
  },
};
