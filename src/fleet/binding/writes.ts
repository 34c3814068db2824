// The writes that both a binding's ordinary pass and its deletion make.
import type { Readiness } from '../../schema/conditions.ts';
import type { HubContext } from '../context.ts';
import type { Binding } from '../model/binding.ts';
import type { Work } from '../model/work.ts';

export async function saveWork(context: HubContext, old: Work | undefined, work: Work): Promise<Work> {
  const stored = await context.writer.save(context.state.works, old, work);
  if (stored !== old) context.wakeWork(stored);
  return stored;
}

export async function deleteWork(context: HubContext, work: Work, isSingle: boolean): Promise<void> {
  const { state, writer, client } = context;
  // A job that moves must stop where it was, whatever is to happen when its template is deleted.
  if (isSingle)
    await writer.save(state.works, work, {
      ...work,
      spec: { ...work.spec, preserveResourcesOnDeletion: false },
    });
  await client.delete(state.works.resource, work.metadata);
}

export async function stallBinding(
  context: HubContext,
  key: string,
  binding: Binding,
  readiness: Readiness,
): Promise<undefined> {
  const { state, writer } = context;
  await writer.report(state.bindings.cacheOf(key), binding, {
    status: binding.status,
    readiness,
    findings: [],
  });
  return undefined;
}
