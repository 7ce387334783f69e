package dev.sluice.cdc;

import java.util.List;

/**
 * A foreign key that changes its table's rows when a row of the parent is deleted or updated.
 *
 * @param parent its {@link Definition#id}, whether or not it is chosen
 * @param parentCascades whether the parent has such keys too
 * @param deletes whether the parent's delete deletes rows
 * @param onDelete whether the parent's delete deletes or changes rows
 */
public record ForeignKey(
    List<String> columns,
    String parent,
    List<String> referenced,
    boolean parentCascades,
    boolean deletes,
    boolean onDelete,
    boolean onUpdate,
    Equality equality) {

  /** When the server takes two of the key's values for equal. */
  public enum Equality {
    /** When their bytes are. */
    EXACT,

    /** Text of printable ASCII at most if it differs in letter case and in spaces at its end. */
    IGNORING_CASE,

    /** Only the server can tell. */
    UNKNOWN
  }
}
