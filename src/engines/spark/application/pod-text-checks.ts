// Checks the properties whose key or value becomes a name, a label or a variable in Kubernetes.
import type { Finding } from '../../../schema/finding.ts';
import { parseQuantity } from '../../../schema/quantity.ts';
import { invalid } from '../../../schema/spec-findings.ts';
import { FILE_NAME, NO_NUL, STRING_FORMATS, type TextRule } from '../../../manifests/string-formats.ts';
import { checkAnnotations, checkLabels, isNamespaceName, isSubdomain } from '../../../manifests/metadata.ts';
import { ON_DEMAND } from '../driver/volumes.ts';
import type { SparkModel } from '../model/workload.ts';

/** Says what is wrong, if anything. `name` is the part of the key that the user chooses. */
type PropertyCheck = (value: string, name: string) => string | undefined;

const valueIs =
  ({ accepts, message }: TextRule): PropertyCheck =>
  (value) =>
    value === '' || accepts(value) ? undefined : message;
const nameIs =
  (accepts: (name: string) => boolean, rule: string): PropertyCheck =>
  (_, name) =>
    accepts(name) ? undefined : rule;

const isName = valueIs(STRING_FORMATS.name);
const isLabel: PropertyCheck = (value, name) => checkLabels({ [name]: value }, [])[0]?.message;
const isAnnotation: PropertyCheck = (value, name) => checkAnnotations({ [name]: value }, [])[0]?.message;
const isKeyOfSecret: PropertyCheck = (value) => {
  const [secret = '', key = '', ...more] = value.split(':');
  return isSubdomain(secret) && FILE_NAME.accepts(key) && more.length === 0
    ? undefined
    : 'must be SECRET:KEY';
};

/** The checks, by the key after `spark.`. Executors' pods are made by the Spark in the image, which has the last word. */
const CHECKS: [RegExp, PropertyCheck][] = [
  [/^(?:kubernetes\.|pyspark\.|local\.dir$)(.*)/s, (value, name) => valueIs(NO_NUL)(name + value, name)],
  [/^kubernetes\.(?:driver|executor)\.container\.image$/, valueIs(STRING_FORMATS.image)],
  [/^kubernetes\.(?:driver\.pod\.name|authenticate\.driver\.serviceAccountName)$/, isName],
  [/^kubernetes\.(?:(?:hadoop|kerberos\.krb5)\.configMapName|kerberos\.tokenSecret\.name)$/, isName],
  [/^kubernetes\.(?:driver\.)?node\.selector\.(.*)/s, isLabel],
  [
    /^kubernetes\.(?:driverEnv|driver\.secretKeyRef)\.(.*)/s,
    nameIs((name) => /^[ -<>-~]+$/.test(name), 'a variable\'s name is printable ASCII, with no "="'),
  ],
  [/^kubernetes\.(?:driver|executor)\.secretKeyRef\./, isKeyOfSecret],
  [
    /^kubernetes\.driver\.secrets\.(.*)/s,
    nameIs(
      (name) => isSubdomain(name) && name.length <= 56,
      'it must end in the name of a Secret, of at most 56 characters',
    ),
  ],
  [
    /^kubernetes\.driver\.volumes\.\w+\.([^.]+)\./,
    nameIs(isNamespaceName, 'a volume\'s name is at most 63 lower-case letters, digits and "-"'),
  ],
  [
    /^kubernetes\.driver\.volumes\.\w+\.[^.]+\.options\.claimName$/,
    (value) => isName(value.replaceAll(ON_DEMAND, 'x'), ''),
  ],
  [/^kubernetes\.driver\.volumes\.\w+\.[^.]+\.options\.storageClass$/, isName],
  [/^kubernetes\.driver\.volumes\.persistentVolumeClaim\.[^.]+\.label\.(.*)/s, isLabel],
  [/^kubernetes\.driver\.volumes\.persistentVolumeClaim\.[^.]+\.annotation\.(.*)/s, isAnnotation],
  [/^driver\.resource\.[^.]+\.vendor$/, isName],
  [
    /^driver\.resource\.[^.]+\.amount$/,
    (value) => (parseQuantity(value) === undefined ? 'must be a number, such as 1' : undefined),
  ],
];

export function checkPodText({ conf, fields }: SparkModel): Finding[] {
  return Object.entries(conf).flatMap(([key, value]) => {
    const rest = key.startsWith('spark.') ? key.slice('spark.'.length) : '';
    for (const [pattern, check] of CHECKS) {
      const match = pattern.exec(rest);
      const problem = match && check(value, match[1] ?? '');
      if (problem) return invalid(fields.property(key), problem);
    }
    return [];
  });
}
