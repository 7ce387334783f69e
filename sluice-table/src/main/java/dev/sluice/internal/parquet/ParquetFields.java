package dev.sluice.internal.parquet;

import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.TooLarge;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/**
 * Finds the lists, maps and structs in anyone's Parquet schema, by the format's rules for old
 * writers too.
 */
public final class ParquetFields {
  private final int mostDepth;
  private int leaves;
  private int depth;

  private ParquetFields(int mostDepth) {
    this.mostDepth = mostDepth;
  }

  public static List<ParquetField> of(MessageType schema, int mostDepth) throws IOException {
    return new ParquetFields(mostDepth).parts(schema, 0, 0);
  }

  private List<ParquetField> parts(GroupType group, int defined, int repeated) throws IOException {
    List<ParquetField> parts = new ArrayList<>();
    Set<String> names = new HashSet<>();
    for (Type part : group.getFields()) {
      if (!names.add(part.getName())) {
        throw new IOException("it has two fields named " + part.getName());
      }
      ParquetField field = field(part, defined, repeated);
      parts.add(part.getId() == null ? field : field.withId(part.getId().intValue()));
    }
    if (parts.isEmpty()) {
      throw new IOException(group.getName() + " has no fields");
    }
    return parts;
  }

  private ParquetField field(Type type, int defined, int repeated) throws IOException {
    return switch (type.getRepetition()) {
      case REQUIRED -> present(type, defined, repeated);
      case OPTIONAL -> present(type, defined + 1, repeated);
      case REPEATED ->
          nested(
              type,
              ParquetField.Kind.LIST,
              defined,
              repeated + 1,
              () -> List.of(present(type, defined + 1, repeated + 1)));
    };
  }

  /** The field, whose own repetition the levels already count. */
  private ParquetField present(Type type, int defined, int repeated) throws IOException {
    if (type.isPrimitive()) {
      return ParquetField.value(type.getName(), defined, leaves++);
    }
    GroupType group = type.asGroupType();
    LogicalTypeAnnotation meaning = group.getLogicalTypeAnnotation();
    boolean list = meaning instanceof LogicalTypeAnnotation.ListLogicalTypeAnnotation;
    boolean map =
        meaning instanceof LogicalTypeAnnotation.MapLogicalTypeAnnotation
            || meaning instanceof LogicalTypeAnnotation.MapKeyValueTypeAnnotation;
    if (!(list || map)
        || group.getFieldCount() != 1
        || !group.getType(0).isRepetition(Type.Repetition.REPEATED)) {
      return nested(
          type, ParquetField.Kind.STRUCT, defined, 0, () -> parts(group, defined, repeated));
    }
    Type entry = group.getType(0);
    int fields = entry.isPrimitive() ? 0 : entry.asGroupType().getFieldCount();
    boolean isMap = map && fields == 2;
    boolean wraps = isMap || (fields == 1 && (map || !isElement(entry.asGroupType(), group)));
    return nested(
        type,
        isMap ? ParquetField.Kind.MAP : ParquetField.Kind.LIST,
        defined,
        repeated + 1,
        () ->
            wraps
                ? parts(entry.asGroupType(), defined + 1, repeated + 1)
                : List.of(present(entry, defined + 1, repeated + 1)));
  }

  /** Whether a list's repeated group of one field is the element, as Avro and Thrift wrote it. */
  private static boolean isElement(GroupType entry, GroupType list) {
    return entry.getType(0).isRepetition(Type.Repetition.REPEATED)
        || entry.getName().equals("array")
        || entry.getName().equals(list.getName() + "_tuple");
  }

  private ParquetField nested(
      Type type,
      ParquetField.Kind kind,
      int defined,
      int repeated,
      Failures.Attempt<List<ParquetField>> parts)
      throws IOException {
    if (++depth > mostDepth) {
      throw TooLarge.depth(mostDepth);
    }
    ParquetField field = ParquetField.group(type.getName(), kind, defined, repeated, parts.run());
    depth--;
    return field;
  }
}
