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
