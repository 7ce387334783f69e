package dev.sluice.internal.formats.orc;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.typed.StoredColumns;
import dev.sluice.internal.formats.typed.StoredRows;
import dev.sluice.internal.formats.typed.TypedFormat;
import dev.sluice.internal.formats.typed.WriterCalendar;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.orc.OrcFile;
import org.apache.orc.OrcProto;
import org.apache.orc.Reader;
import org.apache.orc.TypeDescription;
import org.apache.orc.impl.SchemaEvolution;

/** ORC files, read by the format's own library. */
public final class OrcFormat extends TypedFormat {
  /** Hive keeps each write to a transactional table in such a folder. */
  private static final Pattern IN_TRANSACTION =
      Pattern.compile("(?:^|/)(?:base|(?:delete_)?delta_\\d{7,})_\\d{7,}[^/]*/[^/]+$");

  public OrcFormat(ReadContext context) {
    super("ORC", context);
  }

  @Override
  protected StoredColumns columns(Input input) throws IOException {
    try (Reader reader = OrcFiles.open(input, memoryForAll())) {
      TypeDescription schema = reader.getSchema();
      if (SchemaEvolution.checkAcidSchema(schema) || IN_TRANSACTION.matcher(input.name()).find()) {
        throw new SluiceException(
            ErrorCode.BAD_INPUT,
            input.name()
                + " belongs to a Hive ACID table, whose files also hold rows that were deleted or"
                + " never committed. Copy the table in Hive to one that is not transactional, and"
                + " load that.");
      }
      WriterCalendar calendar = calendar(reader.getFileTail().getFooter());
      return new StoredColumns(
          schema.toString(),
          calendar,
          new OrcFields(context().settings(), calendar).columns(schema),
          Set.of());
    }
  }

  /** The library has applied the writer's zone already. */
  private WriterCalendar calendar(OrcProto.Footer footer) {
    WriterCalendar.Era era =
        switch (footer.getCalendar()) {
          case PROLEPTIC_GREGORIAN -> WriterCalendar.Era.PROLEPTIC;
          case JULIAN_GREGORIAN -> WriterCalendar.Era.LEGACY;
          case UNKNOWN_CALENDAR ->
              switch (OrcFile.WriterImplementation.from(footer.getWriter())) {
                case ORC_JAVA -> WriterCalendar.Era.LEGACY;
                case ORC_CPP -> WriterCalendar.Era.PROLEPTIC;
                default -> WriterCalendar.Era.UNKNOWN;
              };
        };
    return WriterCalendar.of(
        Map.of(), new WriterCalendar(era, era, ZoneOffset.UTC), context().settings());
  }

  @Override
  protected StoredRows rows(Input input) throws IOException {
    try (Reader reader = OrcFiles.open(input, memoryForAll())) {
      return new OrcRows(reader, input, memoryPerFile());
    }
  }
}
