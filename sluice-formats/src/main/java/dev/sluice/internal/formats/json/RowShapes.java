package dev.sluice.internal.formats.json;

import dev.sluice.SluiceException;
import dev.sluice.internal.formats.ColumnUses;
import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.formats.InputReader;
import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.internal.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Finds the columns that rows of JSON have. For one thread. */
final class RowShapes implements InputReader.Handler<JsonInput> {
  private final ColumnUses uses;
  private final JsonLimits limits;
  private final ValueShape.Survey survey;
  private final ValueShape all;
  private final JsonObject object;

  /** By position in the last row: rows nearly always repeat the order of their members. */
  private final List<Member> members = new ArrayList<>();

  private long rows;

  @SuppressWarnings("ArrayRecordComponent")
  private record Member(byte[] written, ValueShape shape, boolean declared, boolean timesOnly) {}

  RowShapes(ReadSettings settings, JsonLimits limits) {
    this.uses = new ColumnUses(settings.shape());
    this.limits = limits;
    this.survey = new ValueShape.Survey(limits, settings.reading().timeZone() != null);
    this.all = new ValueShape(survey);
    this.object = new JsonObject(limits);
  }

  @Override
  public void handle(JsonInput input, Split block) {
    JsonCursor cursor = new JsonCursor(input, block, object);
    while (cursor.next()) {
      rows++;
      if (cursor.read() == null) {
        survey.startRow(RowIds.ofInput(input.number(), cursor.line()));
        try {
          seeRow();
        } catch (SluiceException e) {
          // A bad row is reported when it is parsed.
          Fault unused = cursor.fault(e);
        }
      }
    }
  }

  private void seeRow() {
    for (int position = 0; position < object.size(); position++) {
      Member member = member(position);
      member.shape().seeName(object, position);
      if (member.declared()) {
        continue;
      }
      if (member.timesOnly()) {
        member.shape().seeIfTime(object.text(), object.start(position), object.end(position));
      } else {
        member.shape().see(object.text(), object.start(position), object.end(position), 0);
      }
    }
  }

  private Member member(int position) {
    if (position < members.size() && object.isNamed(position, members.get(position).written())) {
      return members.get(position);
    }
    String name = object.name(position);
    Member member =
        new Member(
            object.writtenName(position),
            all.field(name),
            uses.isDeclared(name),
            uses.isPartitionedByTime(name));
    if (position < members.size()) {
      members.set(position, member);
    } else {
      members.add(member);
    }
    return member;
  }

  void merge(RowShapes other) {
    all.merge(other.all);
    rows += other.rows;
  }

  long rows() {
    return rows;
  }

  /** In order of first appearance. */
  List<ValueShape> columns() {
    List<ValueShape> columns = all.fields();
    if (columns.stream().mapToLong(column -> leaves(column.type(Types.StringType.get()))).sum()
        > limits.columns()) {
      throw limits.tooWide();
    }
    return columns;
  }

  private static long leaves(Type type) {
    return type.isNestedType()
        ? type.asNestedType().fields().stream().mapToLong(part -> leaves(part.type())).sum()
        : 1;
  }
}
