package dev.sluice.internal.formats;

import dev.sluice.internal.row.KeyForm;
import java.util.List;

/** A key that a CREATE TABLE states, with how much of each column counts. */
public record DeclaredKey(boolean primary, List<String> columns, List<KeyForm> forms) {}
