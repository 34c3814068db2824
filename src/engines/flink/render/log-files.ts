// Flink's default logging files, and the filter that keeps secrets out of its logs.
import { isAtLeast, type FlinkVersion } from '../model/version.ts';

const PATTERN = '%d{ISO8601} %-5p %c - %m%n';

const LOG4J1 = `log4j.rootLogger=INFO, console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=${PATTERN}
`;

const LOG4J2 = `rootLogger.level = INFO
rootLogger.appenderRef.console.ref = console
appender.console.name = console
appender.console.type = Console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = ${PATTERN}
`;

// The web UI shows this file. It rolls, because it fills the node's disk.
const LOG4J2_FILE = `rootLogger.appenderRef.file.ref = file
appender.file.name = file
appender.file.type = RollingFile
appender.file.fileName = \${sys:log.file}
appender.file.filePattern = \${sys:log.file}.%i
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = ${PATTERN}
appender.file.policy.type = SizeBasedTriggeringPolicy
appender.file.policy.size = 20MB
appender.file.strategy.type = DefaultRolloverStrategy
appender.file.strategy.max = 2
`;

const LOGBACK = `<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>${PATTERN}</pattern></encoder>
  </appender>
  <root level="INFO"><appender-ref ref="console"/></root>
</configuration>
`;

export function defaultLogFiles(version: FlinkVersion): Record<string, string> {
  const hasLog4j2 = isAtLeast(version, 1, 11);
  return {
    'log4j-console.properties': hasLog4j2 ? LOG4J2 + LOG4J2_FILE : LOG4J1,
    'log4j-cli.properties': hasLog4j2 ? LOG4J2 : LOG4J1,
    'logback-console.xml': LOGBACK,
  };
}

/** Every supported Flink hides the value of a key with one of these words. It logs any other. */
const HIDDEN_BY_FLINK = /password|secret/i;
const LOG4J2_FILES = /^log4j-(console|cli|session)\.properties$/;

interface Unloggable {
  /** The keys of the secret properties. */
  keys: string[];
  hasSecretArguments: boolean;
}

/**
 * Drops the lines in which Flink logs these as it starts, since the `view` role reads pods' logs. A user's
 * own file is left alone if its root logger has a filter, because Log4j takes only one.
 */
export function withoutLoggingOf(
  files: Record<string, string>,
  { keys, hasSecretArguments }: Unloggable,
): Record<string, string> {
  const logged = [
    ...keys.filter((key) => !HIDDEN_BY_FLINK.test(key)),
    ...(hasSecretArguments ? ['$internal.application.program-args'] : []),
  ];
  if (logged.length === 0) return files;
  // A dot stands for any punctuation, which would need escaping twice.
  const names = logged.map((key) => key.replace(/\W/g, '.')).join('|');
  // Flink logs each argument and JVM option as a line of its own, indented by four spaces.
  const hasSecretCommand = hasSecretArguments || keys.some((key) => key.startsWith('env.java.'));
  const filter = `
rootLogger.filter.secrets.type = RegexFilter
rootLogger.filter.secrets.regex = (?s).*configuration property: (${names}), .*${hasSecretCommand ? '|[ ]{4}.*' : ''}
rootLogger.filter.secrets.onMatch = DENY
rootLogger.filter.secrets.onMismatch = NEUTRAL
`;
  const takesFilter = (name: string, text: string): boolean =>
    LOG4J2_FILES.test(name) && /^rootLogger\b/m.test(text) && !/^rootLogger\.filter/m.test(text);
  return Object.fromEntries(
    Object.entries(files).map(([name, text]) => [name, takesFilter(name, text) ? text + filter : text]),
  );
}
