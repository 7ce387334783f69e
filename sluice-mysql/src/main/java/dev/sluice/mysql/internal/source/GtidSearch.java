package dev.sluice.mysql.internal.source;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.cdc.Row;
import dev.sluice.mysql.internal.SqlText;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the place in a server's log that comes just after certain transactions. */
final class GtidSearch {
  private static final Pattern GTID = Pattern.compile("GTID_NEXT= '([^']+)'|GTID (\\d+-\\d+-\\d+)");

  /** The columns of SHOW BINLOG EVENTS. */
  private static final int POSITION = 1;

  private static final int TYPE = 2;
  private static final int INFO = 5;

  private final MySqlAddress address;
  private final Session session;
  private final Gtids wanted;
  private Gtids passed = new Gtids();
  private boolean inOthersTransaction;
  private boolean missesChanges;
  private long offset;

  private GtidSearch(MySqlAddress address, Session session, Gtids wanted) {
    this.address = address;
    this.session = session;
    this.wanted = wanted;
  }

  /**
   * Empty if the server lacks one of them, has purged what follows, or has among them others that
   * matter.
   */
  static Optional<Place> after(Gtids wanted, MySqlAddress address) throws SQLException {
    try (Session session = new Session(address.login)) {
      return new GtidSearch(address, session, wanted).find();
    }
  }

  private Optional<Place> find() throws SQLException {
    List<Queries.Row> files = session.rows("SHOW BINARY LOGS");
    // What came with a backup is not among the transactions that a file lists.
    Gtids purged =
        Gtids.parse(session.isMariaDb() ? "" : session.rows("SELECT @@gtid_purged").get(0).text(0));
    for (int i = files.size() - 1; i >= 0; i--) {
      String file = files.get(i).text(0);
      passed = before(file);
      passed.addAll(purged);
      if (!passed.covers(wanted) || (i == 0 && wanted.covers(passed))) {
        offset = Long.parseLong(files.get(i).text(1));
        session.forEach("SHOW BINLOG EVENTS IN " + SqlText.string(file), INFO + 1, this::take);
        return wanted.isMatchedBy(passed) && !missesChanges
            ? Optional.of(new Place(file, offset))
            : Optional.empty();
      }
    }
    return Optional.empty();
  }

  /** Each file starts by listing the transactions of those before it. */
  private Gtids before(String file) throws SQLException {
    return Gtids.parse(
        session.rows("SHOW BINLOG EVENTS IN " + SqlText.string(file) + " LIMIT 4").stream()
            .filter(event -> event.text(TYPE).matches("Previous_gtids|Gtid_list"))
            .map(event -> event.text(INFO))
            .findFirst()
            .orElse(""));
  }

  private boolean take(Row event) {
    long position = Long.parseLong(event.utf8(POSITION));
    String info = event.hasValue(INFO) ? event.utf8(INFO) : "";
    Matcher id =
        GTID.matcher(event.utf8(TYPE).matches("Gtid(_tagged)?|Anonymous_Gtid") ? info : "");
    if (position >= offset) {
      return false;
    } else if (!id.find()) {
      // A replica's own transactions do no harm, unless they wrote to the database.
      missesChanges |= inOthersTransaction && info.contains(address.database);
    } else if (passed.covers(wanted)) {
      offset = position;
      return false;
    } else {
      String text = requireNonNullElse(id.group(1), String.valueOf(id.group(2)));
      Gtids one = Gtids.parse(text.equals("ANONYMOUS") ? "" : text);
      inOthersTransaction = text.equals("ANONYMOUS") || !wanted.knowsSourcesOf(one);
      passed.addAll(one);
    }
    return true;
  }
}
