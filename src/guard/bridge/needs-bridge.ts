// Which stores the guard can reach only through the bridge, a JVM with Flink's own file systems. The operator asks
// this of a spec, and the guard of what Flink is started with.
import { isS3 } from '../storage/schemes.ts';

/** Roles, credential providers and encryption, which only Flink's plugins follow. */
const S3_SETTING =
  /^(presto\.s3|(fs\.)?s3a|s3)\.(.+\.)?(credentials?[.-]provider|assumed?[.-]role|iam-role|(server-side-)?encryption|sse\.|kms-key-id|delegation\.token\.binding)/;
/** These name a directory with a `core-site.xml`, which may hold any setting. */
const HADOOP_DIRECTORIES = ['HADOOP_CONF_DIR', 'env.hadoop.conf.dir', 'fs.hdfs.hadoopconf'];

/** `names` are those of Flink's properties and variables. Values are left out, since they may be in Secrets. */
export function needsBridge(scheme: string, names: string[]): boolean {
  if (!isS3(scheme)) return scheme !== 'file';
  return names.some((name) => S3_SETTING.test(name) || HADOOP_DIRECTORIES.includes(name));
}
