import type { PrinterColumn } from './kind.ts';

const ofReady = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;

/** A kind's own columns, among those that say where an object stands. `wide` ones show only with `-o wide`. */
export function columnsWith(own: PrinterColumn[], wide: PrinterColumn[] = []): PrinterColumn[] {
  const message: PrinterColumn = { name: 'Message', type: 'string', jsonPath: ofReady('message') };
  return [
    { name: 'Ready', type: 'string', jsonPath: ofReady('status') },
    { name: 'Reason', type: 'string', jsonPath: ofReady('reason') },
    ...own,
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    ...[...wide, message].map(({ jsonPath, ...column }) => ({ ...column, priority: 1, jsonPath })),
  ];
}
