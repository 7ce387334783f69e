package dev.sluice.cli;

import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.sluice.load.CsvOptions;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Holds the direction of dependencies that docs/architecture.md describes. */
class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.matches(Pattern.compile(".*/(testkit|bench)/.*")))
          .importPackages("dev.sluice");

  /** A part may use those in earlier rows, and not those in its own row or a later one. */
  private static final List<List<String>> LAYERS =
      List.of(
          List.of(""),
          List.of("internal.io"),
          List.of("sort", "internal.row"),
          List.of("internal.spill", "internal.text", "internal.parquet"),
          List.of("internal.scan", "internal.csv", "internal.stats", "internal.columns"),
          List.of("lake", "internal.json", "internal.mysql"),
          List.of("internal.postgres"),
          List.of("changes", "internal.formats"),
          List.of("load", "verify"),
          List.of("deliver", "ingest"),
          List.of("sql", "doris", "capture", "maintain"),
          List.of("cli"));

  /** The options of formats have their documented names in {@code load}. */
  private static final Pattern FORMAT_OPTIONS =
      Pattern.compile("dev\\.sluice\\.load\\.(CsvOptions|InputFormat|ParquetOptions)\\b.*");

  private static String part(JavaClass type) {
    if (type.getBaseComponentType().isEquivalentTo(CsvOptions.Dialect.class)) {
      return "internal.csv";
    } else if (FORMAT_OPTIONS.matcher(type.getBaseComponentType().getName()).matches()) {
      return "internal.formats";
    }
    return type.getPackageName().replaceFirst("^dev\\.sluice\\.?(internal\\.\\w+|\\w*).*", "$1");
  }

  private static int layer(JavaClass type) {
    return IntStream.range(0, LAYERS.size())
        .filter(i -> LAYERS.get(i).contains(part(type)))
        .findFirst()
        .orElseThrow(() -> new AssertionError(type + " is in no layer"));
  }

  private static boolean isOurs(JavaClass type) {
    return type.getPackageName().startsWith("dev.sluice");
  }

  private static List<String> dependencies(BiPredicate<JavaClass, JavaClass> forbidden) {
    assertThat(CLASSES.stream().map(ArchitectureTest::part).distinct())
        .hasSameElementsAs(LAYERS.stream().flatMap(List::stream).toList());
    return CLASSES.stream()
        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
        .filter(
            use ->
                isOurs(use.getTargetClass())
                    && forbidden.test(use.getOriginClass(), use.getTargetClass()))
        .map(use -> use.getDescription())
        .toList();
  }

  @Test
  void dependenciesPointTowardTheCore() {
    assertThat(dependencies((from, to) -> !part(from).equals(part(to)) && layer(to) >= layer(from)))
        .isEmpty();
  }

  @Test
  void sinksAndTheCommandLineUseNoFeaturesInternals() {
    assertThat(
            dependencies(
                (from, to) ->
                    part(from).matches("cli|sql|doris")
                        && !part(from).equals(part(to))
                        && to.getPackageName().matches("dev\\.sluice\\.\\w+\\.internal.*")))
        .isEmpty();
  }

  @Test
  void theStagesOfALoadAndOfAnIngestionHaveNoCycles() {
    slices().matching("dev.sluice.ingest.internal.(*)..").should().beFreeOfCycles().check(CLASSES);
    slices().matching("dev.sluice.load.internal.(*)..").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void theCommandsAndTheSqlSinksHaveNoCycles() {
    slices().matching("dev.sluice.cli.(**)").should().beFreeOfCycles().check(CLASSES);
    slices().matching("dev.sluice.sql.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void publicSignaturesShowNothingInternal() {
    assertThat(
            CLASSES.stream()
                .filter(
                    type ->
                        !type.getPackageName().contains("internal")
                            && type.getModifiers().contains(JavaModifier.PUBLIC))
                .flatMap(type -> type.getCodeUnits().stream())
                .filter(unit -> unit.getModifiers().contains(JavaModifier.PUBLIC))
                .flatMap(unit -> unit.getAllInvolvedRawTypes().stream())
                .map(JavaClass::getName))
        .isNotEmpty()
        .noneMatch(name -> name.contains(".internal."));
  }
}
