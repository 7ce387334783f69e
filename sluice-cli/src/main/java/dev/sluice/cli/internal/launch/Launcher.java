package dev.sluice.cli.internal.launch;

import static dev.sluice.cli.internal.memory.Workload.Trait.REMOTE_LAKE;

import dev.sluice.cli.internal.memory.MemoryPlan;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Prints how the script {@code sluice} is to start the JVM for its arguments: a line with the
 * number of malloc arenas, one with the class path, and one for each option.
 *
 * <p>The script gives the user's id in {@code sluice.uid}, the folders that may hold the cache in
 * {@code sluice.caches}, a line for each, and all of the user's options for the JVM in {@code
 * SLUICE_JAVA_OPTS}.
 */
public final class Launcher {
  private Launcher() {}

  public static void main(String[] arguments) {
    UserOptions user =
        new UserOptions(
            System.getenv().getOrDefault("SLUICE_JAVA_OPTS", ""),
            Runtime.getRuntime().availableProcessors());
    Request request = new Request(List.of(arguments), System.getenv());
    JvmPlan plan = new JvmPlan(request, user);
    MemoryPlan memory = plan.memory();
    List<String> options = plan.options();
    List<String> jars = List.of(System.getProperty("java.class.path").split(File.pathSeparator));
    Optional<Cache> cache =
        Cache.open(
            List.of(System.getProperty("sluice.caches", "").split("\n")),
            new PrivateFolders(Integer.getInteger("sluice.uid", 0)),
            jars);
    if (cache.isPresent()) {
      jars = NativeLibraries.classPath(cache.get().folder(), jars);
      options.addAll(NativeLibraries.options(cache.get().folder(), user.libraryPath()));
      if (user.cores() > 1 && !request.isForHelp() && !request.workload().has(REMOTE_LAKE)) {
        options.add(JvmPlan.property(Preloading.WANTED, true));
      }
      if (memory.hasRoomForClassArchive() && !user.choosesClassSharing()) {
        options.addAll(new ClassArchive(cache.get(), jars).options(memory));
      }
    }
    List<String> lines = new ArrayList<>();
    lines.add(Integer.toString(memory.mallocArenas()));
    lines.add(String.join(File.pathSeparator, jars));
    lines.addAll(options);
    System.out.println(String.join("\n", lines));
  }
}
