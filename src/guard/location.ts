// Paths and URIs in a checkpoint store, as Flink writes them.
export const METADATA = '_metadata';

export function under(directory: string, ...names: string[]): string {
  return [directory.replace(/(?<!\/)\/+$/, ''), ...names].join('/');
}

/** The folder of a checkpoint or savepoint, given that folder or its `_metadata` file. Flink takes either. */
export function folderOf(snapshot: string): string {
  return snapshot.replace(/(?<!\/)\/+(_metadata)?$/, '');
}

export function parentOf(snapshot: string): string {
  return folderOf(snapshot).replace(/\/[^/]*$/, '');
}

/** Flink reports `file:///a` and `/a` as `file:/a`. */
function canonical(location: string): string {
  return folderOf(location.replace(/^file:\/+/, '/'));
}

export function isWithin(location: string, directory: string): boolean {
  return `${canonical(location)}/`.startsWith(`${canonical(directory)}/`);
}
