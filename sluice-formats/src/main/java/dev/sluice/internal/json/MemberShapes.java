package dev.sluice.internal.json;

import dev.sluice.connector.ColumnNames;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The members of the JSON objects at one path, such as the rows, and so the fields that hold them.
 * For one thread.
 *
 * <p>Names that differ only in letter case are one field, unless some object has two of them. The
 * later ones are then renamed, as in a header of CSV: {@code e} and {@code E_2}.
 */
public final class MemberShapes {
  private final ValueShape.Survey survey;
  private final Map<String, Member> members = new HashMap<>();
  private final Map<String, Namesakes> byFoldedName = new HashMap<>();

  /** By position in the last object: objects nearly always repeat the order of their members. */
  private final List<Written> last = new ArrayList<>();

  private long objects;

  private static final class Member {
    final String name;
    final Namesakes namesakes;
    final ValueShape shape;
    long firstRow = Long.MAX_VALUE;
    int firstOffset;

    Member(String name, Namesakes namesakes, ValueShape shape) {
      this.name = name;
      this.namesakes = namesakes;
      this.shape = shape;
    }

    void seenAt(long row, int offset) {
      if (row < firstRow || (row == firstRow && offset < firstOffset)) {
        firstRow = row;
        firstOffset = offset;
      }
    }
  }

  /** The members whose names differ only in letter case. */
  private static final class Namesakes {
    final List<Member> all = new ArrayList<>(1);
    boolean met;
    long lastObject;
    int lastSpelling;
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Written(byte[] name, Member member, int spelling) {}

  /** For rows. */
  public MemberShapes(JsonDialect dialect, JsonLimits limits) {
    this(new ValueShape.Survey(dialect, limits));
  }

  MemberShapes(ValueShape.Survey survey) {
    this.survey = survey;
  }

  /** Fields are ordered by the lowest id of a row that has them. */
  public void startRow(long id) {
    survey.row = id;
  }

  /** Notes a member's name, and gives the shape for its value. Call it for each member in turn. */
  public ValueShape shapeOf(JsonObject object, int position) {
    objects += position == 0 ? 1 : 0;
    Written written = written(object, position);
    Member member = written.member();
    Namesakes namesakes = member.namesakes;
    namesakes.met |=
        namesakes.lastObject == objects && namesakes.lastSpelling != written.spelling();
    namesakes.lastObject = objects;
    namesakes.lastSpelling = written.spelling();
    member.seenAt(survey.row, object.start(position));
    return member.shape;
  }

  private Written written(JsonObject object, int position) {
    if (position < last.size() && object.isNamed(position, last.get(position).name())) {
      return last.get(position);
    }
    Member member = member(object.name(position));
    Written written =
        new Written(object.writtenName(position), member, member.namesakes.all.indexOf(member));
    if (position < last.size()) {
      last.set(position, written);
    } else {
      last.add(written);
    }
    return written;
  }

  private Member member(String name) {
    Member member = members.get(name);
    if (member == null) {
      Namesakes namesakes =
          byFoldedName.computeIfAbsent(ColumnNames.fold(name), key -> new Namesakes());
      member = new Member(name, namesakes, new ValueShape(survey));
      namesakes.all.add(member);
      members.put(name, member);
    }
    return member;
  }

  public void merge(MemberShapes other) {
    for (Member theirs : other.members.values()) {
      Member ours = member(theirs.name);
      ours.seenAt(theirs.firstRow, theirs.firstOffset);
      ours.namesakes.met |= theirs.namesakes.met;
      ours.shape.merge(theirs.shape);
    }
  }

  int size() {
    return members.size();
  }

  Stream<ValueShape> shapes() {
    return members.values().stream().map(member -> member.shape);
  }

  /** The fields for the members that these known ones do not hold, in order of first appearance. */
  public List<NestedField> fieldsBeside(List<NestedField> known, ValueShape.Extent extent) {
    MemberNames held = new MemberNames(known);
    Set<String> taken = new HashSet<>(byFoldedName.keySet());
    known.forEach(field -> taken.add(ColumnNames.fold(field.name())));
    // Those whose plain name has been given to a member.
    Set<Namesakes> named = new HashSet<>();
    for (NestedField field : known) {
      Optional.ofNullable(members.get(field.name()))
          .ifPresent(member -> named.add(member.namesakes));
    }
    List<NestedField> fields = new ArrayList<>();
    for (Member member : inOrder()) {
      Namesakes namesakes = member.namesakes;
      if (held.hasExactly(member.name)) {
        continue;
      }
      boolean isFirst = named.add(namesakes);
      if (isFirst ? held.find(member.name) >= 0 : !namesakes.met) {
        continue;
      }
      ValueShape shape =
          namesakes.met || namesakes.all.size() == 1
              ? member.shape
              : ValueShape.union(survey, namesakes.all.stream().map(each -> each.shape));
      // A namesake with no field would have its later values taken for another's.
      if (!shape.isEmpty() || extent != ValueShape.Extent.STREAM || namesakes.met) {
        ValueShape.Typed typed = shape.typed(extent);
        fields.add(
            NestedField.optional(
                0,
                isFirst ? member.name : renamed(member.name, taken),
                typed.type(),
                FieldComments.of(isFirst ? null : member.name, typed.mixed())));
      }
    }
    return fields;
  }

  private List<Member> inOrder() {
    return members.values().stream()
        .sorted(
            Comparator.<Member>comparingLong(member -> member.firstRow)
                .thenComparingInt(member -> member.firstOffset))
        .toList();
  }

  private static String renamed(String name, Set<String> taken) {
    int use = 2;
    while (!taken.add(ColumnNames.fold(name + "_" + use))) {
      use++;
    }
    return name + "_" + use;
  }

  /** The same fields, with those that their structs lack. */
  List<NestedField> extend(List<NestedField> known) {
    MemberNames names = new MemberNames(known);
    List<NestedField> fields = new ArrayList<>(known);
    for (Member member : inOrder()) {
      int position = names.find(member.name);
      if (position >= 0) {
        NestedField field = fields.get(position);
        fields.set(
            position, NestedField.from(field).ofType(member.shape.extend(field.type())).build());
      }
    }
    return fields;
  }
}
