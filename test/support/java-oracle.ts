// The parsers of the JDK, Flink, Kafka and Spark themselves.
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '../../sandbox/command.ts';
import { installConda } from '../../sandbox/conda.ts';
import { flinkPackages } from '../../sandbox/images/flink.ts';
import { kafkaJars } from '../../sandbox/images/kafka.ts';
import { SPARK_VERSION, sparkPackages } from '../../sandbox/images/spark.ts';
import { silent } from '../../sandbox/progress.ts';
import { toolPath } from '../../sandbox/tools.ts';

export type JavaParser =
  'properties' | 'config.yaml' | 'flink-conf.yaml' | 'flink-duration' | 'spark-size' | 'jaas' | 'principal';

/** For each question, the parser's answer, or undefined if it refuses the text. */
export async function askJava(questions: [JavaParser, string][], flink = '1.20.0') {
  const flinkJars = join(await installConda(flinkPackages(flink), silent), 'pyflink/lib');
  const sparkJars = join(await installConda(sparkPackages, silent), 'pyspark/jars');
  const logging = (await readdir(flinkJars)).filter((name) => name.startsWith('log4j-api-'));
  const jars = [
    ...[`flink-dist-${flink}.jar`, ...logging].map((name) => join(flinkJars, name)),
    join(await kafkaJars('4.1.1').fetch(silent), 'libs/kafka-clients-4.1.1.jar'),
    join(sparkJars, `spark-common-utils-java_2.13-${SPARK_VERSION}.jar`),
  ];
  const directory = await mkdtemp(join(tmpdir(), 'spillway-oracle-'));
  const flags = [
    '-XX:+UseSerialGC',
    '-XX:TieredStopAtLevel=1',
    '-Dfile.encoding=UTF-8',
    '-cp',
    jars.join(':'),
  ];
  const source = new URL('Oracle.java', import.meta.url).pathname;
  const input = questions
    .map(([parser, text]) => `${parser} ${Buffer.from(text).toString('base64')}\n`)
    .join('');
  const output = await run(await toolPath('java'), [...flags, source, directory], { input }).finally(() =>
    rm(directory, { recursive: true }),
  );
  const lines = output.split('\n').slice(0, -1);
  if (lines.length !== questions.length)
    throw new Error(`${lines.length} answers to ${questions.length} questions`);
  const decode = (part: string) => Buffer.from(part, 'base64').toString();
  return lines.map((line) => (line === '!' ? undefined : line.split(' ').slice(0, -1).map(decode)));
}

/** An answer that lists keys and values in turn. */
export function asMap(answer: string[] | undefined): Record<string, string> | undefined {
  return answer && Object.fromEntries(answer.flatMap((key, i) => (i % 2 ? [] : [[key, answer[i + 1]!]])));
}
