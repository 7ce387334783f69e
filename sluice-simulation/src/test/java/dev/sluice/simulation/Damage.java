package dev.sluice.simulation;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Damages a file that Sluice can do without, while nothing runs. */
final class Damage {
  static final String INDEX = "index-1";

  private Damage() {}

  /** Returns whether a dead process had left a scratch file to damage. */
  static boolean toSpill(World world, SplittableRandom random) throws IOException {
    return damage(world, Site.SPILL, file -> !file.endsWith("lock"), random);
  }

  static boolean toIndex(World world, SplittableRandom random) throws IOException {
    return damage(
        world,
        Site.STATE,
        file ->
            file.getParent().endsWith(INDEX)
                && file.getFileName().toString().matches(".*\\.sst|MANIFEST.*|CURRENT"),
        random);
  }

  private static boolean damage(
      World world, Site site, Predicate<Path> candidate, SplittableRandom random)
      throws IOException {
    Path folder = DiskPaths.real(world.disk.folder(site));
    List<Path> files;
    try (Stream<Path> all = Files.walk(folder)) {
      files =
          all.filter(Files::isRegularFile)
              .filter(candidate)
              .sorted(Comparator.comparing(world.disk::name))
              .toList();
    }
    if (files.isEmpty()) {
      return false;
    }
    Path file = files.get(random.nextInt(files.size()));
    byte[] contents = Files.readAllBytes(file);
    int place = (int) (random.nextDouble() * contents.length);
    int how = contents.length == 0 ? 0 : random.nextInt(4);
    if (how == 0) {
      Files.delete(file);
    } else if (how == 1) {
      Files.write(file, Arrays.copyOf(contents, place));
    } else {
      contents[place] ^= (byte) (1 << random.nextInt(8));
      Files.write(file, contents);
    }
    world.trace.injected(
        "damage in " + site,
        List.of("removes ", "cuts ", "flips a bit of ").get(Math.min(how, 2))
            + world.disk.name(file));
    return true;
  }
}
