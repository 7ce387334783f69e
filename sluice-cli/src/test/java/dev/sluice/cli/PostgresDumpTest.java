package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a real pg_dump writes gives the tables that the server has. */
@Tag("slow")
class PostgresDumpTest {
  @TempDir Path folder;
  private PostgresFixture db;

  @BeforeEach
  void create() throws Exception {
    db = new PostgresFixture(folder);
    db.sql(
        """
        CREATE TABLE "Odd ""name"";" (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
          "key" text COLLATE "C" UNIQUE, doc jsonb CHECK (doc #> '{a}' IS NULL), n serial);
        INSERT INTO "Odd ""name"";" (key) VALUES ('\\.'), (E'\\n\\\\.\\nCOPY x'), ('a'), ('A'), (NULL), (NULL);
        CREATE UNLOGGED TABLE mail (address text, live boolean, size int,
          twice int GENERATED ALWAYS AS (size * 2) STORED);
        CREATE UNIQUE INDEX ON mail (address) WHERE live;
        CREATE UNIQUE INDEX ON mail (abs(size));
        INSERT INTO mail VALUES ('x', true, 1), ('x', false, 2), ('x', false, 3);
        CREATE TABLE old_mail (filed date) INHERITS (mail);
        INSERT INTO old_mail (address, filed) VALUES ('y', '2001-02-03');
        CREATE SCHEMA other;
        CREATE TABLE other.mail (n int);
        INSERT INTO other.mail VALUES (7);
        CREATE TABLE visit (day date, a text, b text) PARTITION BY RANGE (day);
        CREATE TABLE other.early (b text, a text, day date);
        ALTER TABLE visit ATTACH PARTITION other.early FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
        CREATE TABLE late PARTITION OF visit DEFAULT PARTITION BY LIST (a);
        CREATE TABLE latest PARTITION OF late (PRIMARY KEY (a)) DEFAULT;
        INSERT INTO visit VALUES ('2019-01-01', 'a', 'b1'), ('2021-01-01', 'a', 'b2');
        CREATE TABLE nothing (n int);
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
          AS $b$ BEGIN INSERT INTO nothing VALUES (1); PERFORM $$it's$$; RETURN NEW; END $b$;
        CREATE FUNCTION g(int) RETURNS int LANGUAGE sql
          BEGIN ATOMIC INSERT INTO nothing VALUES ($1); SELECT CASE WHEN true THEN 1 END; END;
        CREATE TRIGGER t BEFORE DELETE ON mail FOR EACH ROW EXECUTE FUNCTION f();
        CREATE VIEW v AS SELECT * FROM mail;
        CREATE RULE r AS ON INSERT TO v DO INSTEAD (INSERT INTO nothing VALUES (2); DELETE FROM nothing);
        CREATE MATERIALIZED VIEW m AS SELECT 1 AS one;
        CREATE UNIQUE INDEX ON m (one);
        COMMENT ON TABLE mail IS 'it''s \\';
        GRANT SELECT, INSERT ON mail TO PUBLIC;
        ALTER TABLE mail REPLICA IDENTITY FULL, ALTER size SET STATISTICS 5;
        SELECT lo_from_bytea(0, 'large');
        """
            .split("(?<=;)\n"));
  }

  @AfterEach
  void drop() throws Exception {
    if (db != null) {
      db.close();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--format=plain",
        "--create --clean --if-exists --quote-all-identifiers",
        "--inserts --rows-per-insert=2 --on-conflict-do-nothing --clean",
        "--column-inserts --load-via-partition-root --disable-dollar-quoting --compress=1"
      })
  void everyTableOfASchema(String options) throws Exception {
    Path dump = db.dump(options);
    assertThat(db.load(dump, "--namespace", db.database).err()).contains("2 databases or schemas");
    Run run = db.load(dump, "--namespace", db.database, "--only", "public.*", "--json").succeeded();
    assertThat(run.json().get("tables")).hasSize(5);
    assertThat(run.err()).contains("large objects");
    String odd = "Odd \"name\";";
    db.assertSame(PostgresFixture.quoted(odd), db.table(odd));
    assertThat(db.table(odd).schema().identifierFieldNames()).containsExactly("id");
    db.assertSame("(SELECT address, live, size FROM ONLY mail) m", db.table("mail"));
    db.assertSame("(SELECT address, live, filed FROM old_mail) m", db.table("old_mail"));
    db.assertSame("visit", db.table("visit"));
    db.assertSame("nothing", db.table("nothing"));
  }

  @Test
  void rowsAloneGoIntoATableThatExists() throws Exception {
    String table = db.database + ".mail";
    db.load(db.dump("--schema-only --table=other.mail"), "--table", table).succeeded();
    Path rows =
        Files.move(
            db.dump("--data-only --disable-triggers --table=other.mail"),
            folder.resolve("rows.sql"));
    db.load(rows, "--table", table).succeeded();
    db.assertSame("other.mail", db.table("mail"));
  }
}
