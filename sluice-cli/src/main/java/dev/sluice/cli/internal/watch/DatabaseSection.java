package dev.sluice.cli.internal.watch;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.ByteSize;
import dev.sluice.SourceStatus;
import java.time.Instant;
import java.util.Comparator;

/** The part of the status page that lists one database's tables, the furthest behind first. */
final class DatabaseSection {
  private static final int MOST_ROWS = 50;

  private DatabaseSection() {}

  static Html of(String source, SourceStatus status) {
    Instant now = Instant.now();
    int hidden = status.tables().size() - MOST_ROWS;
    return Html.of(
        """
        <section><h2>%s</h2><p>The server keeps %s of log for the lake.</p>
        <table><tr><th>Table</th><th>State</th><th class="number">Lag</th></tr>
        %s
        </table>%s</section>\
        """,
        source,
        new ByteSize(status.logBytes()),
        Html.join(
            status.tables().stream()
                .sorted(
                    Comparator.comparing((SourceStatus.Table table) -> table.refusal() == null)
                        .thenComparing(
                            table -> requireNonNullElse(table.currentAsOf(), Instant.MIN)))
                .limit(MOST_ROWS)
                .map(table -> row(table, now))),
        hidden > 0 ? Html.of("<p>The metrics have %,d more.</p>", hidden) : Html.NOTHING);
  }

  private static Html row(SourceStatus.Table table, Instant now) {
    boolean refused = table.refusal() != null;
    return Html.of(
        "<tr><td>%s</td><td><span class=\"badge %s\">%s</span></td><td"
            + " class=\"number\">%s</td></tr>",
        table.name(),
        refused ? "refused" : table.copying() ? "retrying" : "running",
        refused ? "set aside" : table.copying() ? "copying" : "following",
        table.lag(now).map(lag -> Charts.seconds(lag.toMillis() / 1000.0)).orElse(""));
  }
}
