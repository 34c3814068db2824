import type { PrinterColumn } from './resource-definition.ts';

export const conditionPath = (type: string, field = 'status'): string =>
  `.status.conditions[?(@.type=="${type}")].${field}`;

/** A kind's printer columns, between the common Ready, Reason and Age. The `wide` ones show only with `-o wide`. */
export function columnsWith(own: PrinterColumn[], wide: PrinterColumn[] = []): PrinterColumn[] {
  const message: PrinterColumn = {
    name: 'Message',
    type: 'string',
    jsonPath: conditionPath('Ready', 'message'),
  };
  return [
    { name: 'Ready', type: 'string', jsonPath: conditionPath('Ready') },
    { name: 'Reason', type: 'string', jsonPath: conditionPath('Ready', 'reason') },
    ...own,
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    ...[...wide, message].map(({ jsonPath, ...column }) => ({ ...column, priority: 1, jsonPath })),
  ];
}
