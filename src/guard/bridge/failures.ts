// Puts the bridge's failures into words that are fit for a status. A plugin's or a server's own words may quote
// a request, with its credentials.
import { HIDDEN, redact } from '../../schema/secrets/redact.ts';

const MAX_REASON_LENGTH = 300;

const PLUGINS: [scheme: RegExp, jar: string][] = [
  [/^gs$/, 'flink-gs-fs-hadoop'],
  [/^(wasb|abfs)s?$/, 'flink-azure-fs-hadoop'],
  [/^oss$/, 'flink-oss-fs-hadoop'],
  [/^s3p?$/, 'flink-s3-fs-presto'],
  [/^s3a$/, 'flink-s3-fs-hadoop'],
];

function missingPlugin(scheme: string): string {
  const [, jar] = PLUGINS.find(([pattern]) => pattern.test(scheme)) ?? [];
  const remedy = jar
    ? `set ENABLE_BUILT_IN_PLUGINS in spec.envVars to ${jar}-<Flink's version>.jar`
    : scheme === 'hdfs'
      ? "put Hadoop's client jars in its lib folder, or on HADOOP_CLASSPATH"
      : 'correct the scheme, or add its plugin to the image';
  return `Flink's image has no file system for ${scheme}://; ${remedy}`;
}

/** Keys that come from a file, such as `core-site.xml`, are known only by their look. */
const KEY_LIKE = /(?<![\w+/])(?=[\w+/]*\d)(?=[\w+/]*[A-Z])(?=[\w+/]*[a-z])[A-Za-z\d+][A-Za-z\d+/]{31,}=*/g;
const ACCESS_KEY_ID = /\bA[KS]IA[A-Z\d]{12,}/g;
const QUERY = /(?<=https?:\/\/[^\s?]*\?)\S+/g;
/** Request ids differ from one try to the next, and would keep a status changing. */
const REQUEST_IDS = /[;,]? ?(S3 Extended )?Request ?ID: ?[^\s;,)]*|; Proxy: null/gi;

/** `secrets` are objects that may hold some, such as Flink's properties and the environment. */
export function printable(text: string, secrets: object[]): string {
  const safe = redact(secrets, text).replace(REQUEST_IDS, '').replace(/\s+/g, ' ');
  const masked = [QUERY, KEY_LIKE, ACCESS_KEY_ID].reduce((rest, shape) => rest.replace(shape, HIDDEN), safe);
  return masked.slice(0, MAX_REASON_LENGTH).replace(/[\s.:]+$/, '');
}

/** `causes` are a Java exception and its causes, outermost first. */
export function reasonOf(causes: string[], secrets: object[]): string {
  const [, scheme] =
    /UnsupportedFileSystemSchemeException: .*? for scheme '([\w+.-]+)'/s.exec(causes[0] ?? '') ?? [];
  const root = causes.findLast((cause) => cause.includes(': ')) ?? causes.at(-1) ?? '';
  // Flink says the same of a Hadoop that is there, and cannot find the NameNode's host.
  if (scheme && !/UnknownHost/.test(root)) return missingPlugin(scheme);
  return printable(root.replace(/^(?:[a-z\d_]+\.)+(?=[A-Z])/, ''), secrets);
}
