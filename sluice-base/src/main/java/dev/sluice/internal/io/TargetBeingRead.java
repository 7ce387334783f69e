package dev.sluice.internal.io;

/** The cause of a round's failure when it has only to wait for a comparison to end. */
public final class TargetBeingRead extends Exception {
  private static final long serialVersionUID = 1L;
}
