// The types of field that Apache's kinds have in common.
import { integer, type Field } from '../../schema/builders.ts';

export const API_VERSION = 'flink.apache.org/v1beta1';

export const nonce = (description: string): Field<number> => integer(description, { format: 'int64' });

export const freeForm = (description: string): Field<Record<string, unknown>> => ({
  type: 'object',
  description,
  'x-kubernetes-preserve-unknown-fields': true,
});
