// The part of an `Api` that is the same for every kind of session job. The reconciler is loaded only on demand.
import type { Api } from '../../../contracts/api.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import type { SessionHost, SessionJobAdapter, SessionJobResource } from './adapter.ts';

export function sessionJobApi<T extends SessionJobResource>(
  definition: ResourceDefinition<T>,
  adapter: SessionJobAdapter<T>,
  host: SessionHost,
): Required<Pick<Api, 'controllers' | 'previewers'>> {
  return {
    async controllers(environment) {
      const { Controller } = await import('../../../runtime/controller/controller.ts');
      const { sessionJobReconciler } = await import('./reconciler.ts');
      return [new Controller(sessionJobReconciler(environment, definition, adapter, { host }), environment)];
    },
    async previewers() {
      const { sessionJobPreviewer } = await import('../preview/worlds.ts');
      return [sessionJobPreviewer(definition, adapter, host)];
    },
  };
}
