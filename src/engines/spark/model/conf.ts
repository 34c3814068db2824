// Reads Spark's properties as Spark does.

/** Spark's properties, by key. */
export type Conf = Readonly<Record<string, string | undefined>>;

export const K8S = 'spark.kubernetes';

/** The properties that are only passed on. They stay untrimmed: a record delimiter may be nothing but a line end. */
export function verbatimIn(rawConf: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(rawConf).filter(
      ([key]) => !key.startsWith(`${K8S}.`) || key.startsWith(`${K8S}.driverEnv.`),
    ),
  );
}

/** The entries below a prefix, without it. */
export function under(conf: Conf, prefix: string): [string, string][] {
  return Object.entries(conf).flatMap(([key, value = '']): [string, string][] =>
    key.startsWith(`${prefix}.`) ? [[key.slice(prefix.length + 1), value]] : [],
  );
}

export const mapUnder = (conf: Conf, prefix: string): Record<string, string> =>
  Object.fromEntries(under(conf, prefix));

export function itemsOf(list: string | undefined): string[] {
  return (list ?? '').split(',').flatMap((item) => item.trim() || []);
}

export const isOn = (value: string | undefined): boolean => value?.toLowerCase() === 'true';

/** A size in MiB, which is also the unit of a bare number. Undefined if no Spark would take the text. */
export function mibOf(size: string | undefined): number | undefined {
  const [, digits, unit = 'm'] = /^(\d{1,15})(b|[kmgtp]i?b?)?$/.exec(size?.toLowerCase() ?? '') ?? [];
  const mib = Math.floor(Number(digits) * 1024 ** ('bkmgtp'.indexOf(unit.charAt(0)) - 2));
  return mib < 2 ** 63 ? mib : undefined;
}

export function pullSecretsOf(conf: Conf): { name: string }[] {
  return itemsOf(conf[`${K8S}.container.image.pullSecrets`]).map((name) => ({ name }));
}
