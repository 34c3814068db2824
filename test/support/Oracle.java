import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.nio.file.*;
import java.security.cert.*;
import java.time.Duration;
import java.util.*;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.util.TimeUtils;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.apache.spark.network.util.JavaUtils;

/**
 * Reads each line of standard input with a real parser. A question is a parser's name and a text, and an answer
 * is a list of texts, or "!" if the parser refuses. Texts are in Base64.
 */
class Oracle {
  static Path directory;

  static List<Object> flat(Map<?, ?> map) {
    List<Object> all = new ArrayList<>();
    map.forEach((key, value) -> all.addAll(List.of(key, value)));
    return all;
  }

  static List<Object> read(String parser, byte[] bytes) throws Exception {
    String text = new String(bytes, UTF_8);
    switch (parser) {
      case "properties":
        Properties properties = new Properties();
        properties.load(new StringReader(text));
        return flat(properties);
      case "config.yaml", "flink-conf.yaml":
        Path file = Files.write(directory.resolve(parser), bytes);
        try {
          var configuration = GlobalConfiguration.loadConfiguration(directory.toString());
          Map<String, String> values = new HashMap<>();
          for (String key : configuration.keySet()) values.put(key, configuration.getString(key, null));
          return flat(values);
        } finally {
          Files.delete(file);
        }
      case "flink-duration":
        Duration duration = TimeUtils.parseDuration(text);
        return List.of(duration.getSeconds() * 1e3 + duration.getNano() / 1e6);
      case "spark-size":
        return List.of(JavaUtils.byteStringAsMb(text));
      case "jaas":
        var context = JaasContext.loadClientContext(Map.of("sasl.jaas.config", new Password(text)));
        return flat(context.configurationEntries().get(0).getOptions());
      case "principal":
        var certificate = CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(bytes));
        return List.of(((X509Certificate) certificate).getSubjectX500Principal().getName());
      default:
        throw new Error("no parser is called " + parser);
    }
  }

  public static void main(String[] args) throws IOException {
    directory = Path.of(args[0]);
    PrintStream answers = System.out;
    // Whatever a library logs must not be taken for an answer.
    System.setOut(System.err);
    for (String line : new String(System.in.readAllBytes(), UTF_8).split("\n")) {
      String[] question = line.split(" ", 2);
      try {
        StringBuilder answer = new StringBuilder();
        for (Object part : read(question[0], Base64.getDecoder().decode(question[1])))
          answer.append(Base64.getEncoder().encodeToString(part.toString().getBytes(UTF_8))).append(' ');
        answers.println(answer);
      } catch (Exception refusal) {
        answers.println("!");
      }
    }
  }
}
