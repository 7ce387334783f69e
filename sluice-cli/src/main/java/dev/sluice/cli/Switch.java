package dev.sluice.cli;

/** The value of an option that is {@code on} or {@code off}. */
enum Switch {
  ON,
  OFF
}
