// The field with which a spec takes some of an engine's settings from Secrets.
import { list, object, required, text, type Field, type Infer } from '../builders.ts';

const secretSetting = object('One setting.', {
  name: required(text("The setting's key.", { minLength: 1 })),
  secretKeyRef: required(
    object('Where its value is.', {
      name: required(text('A Secret in this namespace.', { form: 'name', minLength: 1 })),
      key: required(text('A key of that Secret.', { pattern: '^[-._a-zA-Z0-9]+$' })),
    }),
  ),
});

export type SecretSetting = Infer<typeof secretSetting>;

export const secretSettings = (description: string): Field<SecretSetting[]> =>
  list(description, secretSetting);
