package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ingest.internal.BaseIngestion;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import dev.sluice.load.DatabaseLoader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Sluice's own sources and sinks use no more of the engine than anyone else's may. */
class ConnectorContractTest {
  /** The connectors' code. Its dialects of SQL are in sluice-formats, which reads dumps. */
  private static final List<String> CONNECTORS =
      List.of(
          "sluice-doris/src/main/java",
          "sluice-sql/src/main/java",
          "sluice-capture/src/main/java",
          "sluice-cdc/src/main/java",
          "sluice-mysql/src/main/java",
          "sluice-formats/src/main/java/dev/sluice/internal/mysql",
          "sluice-formats/src/main/java/dev/sluice/internal/postgres");

  /** The one exception: a load into MySQL runs the stages of a load into the lake. */
  private static final Pattern LOADER =
      Pattern.compile("dev\\.sluice\\.(load\\.DatabaseLoader|mysql\\.internal\\.load\\..*)");

  private static final Pattern INTERNAL_TYPE =
      Pattern.compile("dev/sluice/(\\w+/)*internal/[\\w/]+");

  private static final Set<String> CONNECTOR_CLASSES =
      CONNECTORS.stream().flatMap(folder -> classesIn(folder).stream()).collect(Collectors.toSet());

  @ParameterizedTest
  @FieldSource("CONNECTORS")
  void usesNoInternalTypeOfTheEngine(String folder) throws IOException, ClassNotFoundException {
    List<String> classes = classesIn(folder);
    Map<String, Set<String>> found = new TreeMap<>();
    for (String name : classes) {
      for (Class<?> type :
          Class.forName(name, false, getClass().getClassLoader()).getNestMembers()) {
        found.put(type.getName(), internalTypesIn(type));
      }
    }
    found.values().removeIf(Set::isEmpty);

    assertThat(classes).isNotEmpty();
    assertThat(found).isEmpty();
  }

  @Test
  void seesAnInlinedConstantACastAndATypeArgument() throws IOException {
    assertThat(internalTypesIn(Offender.class))
        .containsExactlyInAnyOrder(
            Bytes.class.getName(), BaseIngestion.class.getName(), Closer.class.getName());
  }

  @Test
  void theLoaderCountsAsPartOfTheEngine() throws IOException {
    assertThat(internalTypesIn(DatabaseLoader.class)).anyMatch(LOADER.asMatchPredicate());
  }

  private static List<String> classesIn(String folder) {
    try (Stream<Path> files = Files.walk(Path.of("..", folder))) {
      return files
          .filter(Files::isRegularFile)
          .map(file -> file.toString().replace(File.separatorChar, '.'))
          .filter(file -> file.endsWith(".java") && !file.endsWith("package-info.java"))
          .map(file -> file.replaceFirst(".*\\.main\\.java\\.(.*)\\.java", "$1"))
          .filter(LOADER.asMatchPredicate().negate())
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Searches the class file itself, since a model of its calls and fields would miss some uses. */
  private static Set<String> internalTypesIn(Class<?> type) throws IOException {
    String file = "/" + type.getName().replace('.', '/') + ".class";
    try (InputStream bytes = type.getResourceAsStream(file)) {
      return INTERNAL_TYPE
          .matcher(new String(bytes.readAllBytes(), ISO_8859_1))
          .results()
          .map(match -> match.group().replace('/', '.'))
          .filter(name -> !CONNECTOR_CLASSES.contains(name))
          .collect(Collectors.toCollection(TreeSet::new));
    }
  }

  interface Offender {
    List<Closer> closers();

    default int padding() {
      return Bytes.PADDING;
    }

    default Object cast(Object ingestion) {
      return (BaseIngestion) ingestion;
    }
  }
}
