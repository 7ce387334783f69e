package dev.sluice.doris.internal.table;

import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The statement that makes an empty table like another.
 *
 * <p>For {@code LIKE}, Doris prints the table's DDL and parses it again. But it prints the comment
 * and the names of struct fields bare. Where that could fail or change them, the printed DDL is
 * sent with those two put right, which keeps the table's partitions, indexes and properties.
 */
public record TableCopy(TableReads reads, String database, String original, DorisTable table) {
  private static final Pattern AFTER_COMMENT =
      Pattern.compile("['\"](?=\\s*\n\\s*(AUTO PARTITION|PARTITION|DISTRIBUTED) BY )");
  private static final Pattern QUOTED =
      Pattern.compile("(?s)`[^`]*+`|'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"");

  /** Outside quotes: the end of a statement, a comment, or a quote that is never closed. */
  private static final Pattern STRAY = Pattern.compile("[;#`'\"]|--|/\\*");

  private static final String COMMENT = "\nCOMMENT ";

  public String statement(String name) throws IOException {
    String start = "CREATE TABLE IF NOT EXISTS " + Sql.name(database, name);
    String comment = reads.comment(original).orElse("");
    boolean bareIsSafe =
        comment.chars().noneMatch(letter -> letter == '\'' || letter == '\\')
            && table.columns().stream().noneMatch(column -> hasFields(column.type()));
    Optional<String> printed =
        bareIsSafe
            ? Optional.empty()
            : reads.definition(original).filter(ddl -> ddl.contains(" (\n"));
    return start
        + printed
            .map(ddl -> mended(ddl, comment))
            .filter(TableCopy::isOneStatement)
            .orElse(" LIKE " + Sql.name(database, original));
  }

  /** Doris prints defaults bare too, and would run whatever follows a quote in one. */
  private static boolean isOneStatement(String ddl) {
    return !STRAY.matcher(QUOTED.matcher(ddl).replaceAll(" ")).find();
  }

  /** What follows the table's name. */
  private String mended(String printed, String comment) {
    String ddl = printed.substring(printed.indexOf(" (\n")).replaceFirst(";\\s*$", "");
    for (DorisTable.Column column : table.columns()) {
      ddl = hasFields(column.type()) ? withFieldsQuoted(ddl, column) : ddl;
    }
    return withCommentQuoted(ddl, comment);
  }

  private static boolean hasFields(DorisType type) {
    return (type.kind() == DorisType.Kind.STRUCT && type.isComplete())
        || type.hasChild(child -> child.kind() == DorisType.Kind.STRUCT);
  }

  private static String withFieldsQuoted(String ddl, DorisTable.Column column) {
    Matcher line =
        Pattern.compile("\n\\s*" + Pattern.quote(Sql.name(column.name())) + " ").matcher(ddl);
    return line.find()
        ? ddl.substring(0, line.end()) + TypeParser.quoteFields(ddl.substring(line.end()))
        : ddl;
  }

  private static String withCommentQuoted(String ddl, String comment) {
    int at = ddl.indexOf(COMMENT);
    Matcher end = AFTER_COMMENT.matcher(ddl);
    // Printed, the comment is at least as long, so nothing in it is taken for its end.
    return at >= 0 && end.find(Math.min(ddl.length(), at + COMMENT.length() + 1 + comment.length()))
        ? ddl.substring(0, at)
            + COMMENT
            + Sql.plainText(comment).orElse(Sql.text(comment))
            + ddl.substring(end.end())
        : ddl;
  }
}
