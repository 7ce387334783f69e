package dev.sluice.changes.internal;

/** What the column {@value TaggedChanges#TAG} says happened to a row. */
public enum ChangeTag {
  INSERT(0),
  UPDATE_AFTER(1),
  UPDATE(2),
  UPDATE_BEFORE(3),
  DELETE(4);

  /** Goes into the digest, which cursors store. */
  final byte code;

  ChangeTag(int code) {
    this.code = (byte) code;
  }

  /** Whether the row is the new one of an update. */
  public boolean isUpdate() {
    return this == UPDATE_AFTER || this == UPDATE;
  }
}
