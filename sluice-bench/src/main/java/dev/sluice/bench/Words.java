package dev.sluice.bench;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Made-up prose that compresses about as English does: a few words are common, and most rare. */
final class Words {
  private static final int COUNT = 30_000;
  private static final String CONSONANTS = "ttnnsshrrddllcmwfgypbvk";
  private static final String VOWELS = "eeeaaooiiu";
  private static final String ACCENTED = "éüñøłž";
  private static final List<String> ALL = IntStream.range(0, COUNT).mapToObj(Words::make).toList();

  private Words() {}

  /** A word of ASCII letters, chosen by Zipf's law. */
  static String word(SplittableRandom random) {
    return ALL.get((int) Math.pow(COUNT, random.nextDouble()) - 1);
  }

  static String joined(int count, char separator, SplittableRandom random) {
    StringBuilder text = new StringBuilder(word(random));
    for (int i = 1; i < count; i++) {
      text.append(separator).append(word(random));
    }
    return text.toString();
  }

  /** Sentences with commas, quotes, line breaks and some letters outside ASCII. */
  static String prose(int words, SplittableRandom random) {
    StringBuilder text = new StringBuilder(word(random));
    for (int i = 1; i < words; i++) {
      String word = word(random);
      switch (random.nextInt(50)) {
        case 0, 1 -> text.append(".\n").append(word);
        case 2, 3 -> text.append(". ").append(word);
        case 4, 5, 6 -> text.append(", ").append(word);
        case 7 -> text.append(" \"").append(word).append('"');
        case 8 -> text.append(' ').append(word).append(letter(ACCENTED, random));
        default -> text.append(' ').append(word);
      }
    }
    return text.append('.').toString();
  }

  /** Common words are shorter. Each has three letters or more, and none is a word for NULL. */
  private static String make(int rank) {
    SplittableRandom random = new SplittableRandom(rank);
    StringBuilder word = new StringBuilder();
    int length = 3 + random.nextInt(2 + 2 * (int) Math.log10(rank + 1));
    for (int i = 0; i < length; i++) {
      word.append(letter(i % 2 == 0 ? VOWELS : CONSONANTS, random));
    }
    return word.toString();
  }

  private static char letter(String letters, SplittableRandom random) {
    return letters.charAt(random.nextInt(letters.length()));
  }
}
