package dev.sluice.load.internal.history;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.load.Conflict;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A {@link Conflict} as it is stored. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record ConflictRecord(
    String loadId,
    Kind kind,
    RowPlace row,
    Map<String, String> key,
    @Nullable RowPlace winner,
    @Nullable RowPlace other,
    @Nullable String column,
    @Nullable String value,
    @Nullable String reason,
    @Nullable String text)
    implements Conflict {}
