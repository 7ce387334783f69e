package dev.sluice.internal.parquet;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column, or a part of one, with the levels by which Parquet says where its values belong.
 *
 * @param defined the definition level from which it is not NULL. A list or map has entries from the
 *     next.
 * @param repeated for a list or map, the repetition level of each entry but the first
 * @param parts a struct's fields, a list's element, or a map's key and value
 * @param firstLeaf the number of the first of its primitive columns, among all of the file's
 * @param endLeaf the number after its last
 * @param id Iceberg's, if the file has it
 */
public record ParquetField(
    String name,
    Kind kind,
    int defined,
    int repeated,
    List<ParquetField> parts,
    int firstLeaf,
    int endLeaf,
    @Nullable Integer id) {
  /** What its cell holds. */
  public enum Kind {
    VALUE,
    STRUCT,
    LIST,
    MAP,
    /** Always NULL, with no column in the file. */
    ABSENT
  }

  static ParquetField value(String name, int defined, int leaf) {
    return new ParquetField(name, Kind.VALUE, defined, 0, List.of(), leaf, leaf + 1, null);
  }

  static ParquetField absent(String name, int nextLeaf) {
    return new ParquetField(name, Kind.ABSENT, 0, 0, List.of(), nextLeaf, nextLeaf, null);
  }

  /** There is at least one part. */
  static ParquetField group(
      String name, Kind kind, int defined, int repeated, List<ParquetField> parts) {
    return new ParquetField(
        name,
        kind,
        defined,
        repeated,
        List.copyOf(parts),
        parts.get(0).firstLeaf,
        parts.get(parts.size() - 1).endLeaf,
        null);
  }

  ParquetField withId(int known) {
    return new ParquetField(name, kind, defined, repeated, parts, firstLeaf, endLeaf, known);
  }
}
