package dev.sluice.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.StringJoiner;

/** Writes {@code lineitem} as mysqldump does, in statements of about 1 MB. */
final class LineItemDump {
  private static final int STATEMENT_BYTES = 1_000_000;
  private static final int NUMBERS = 8;
  private static final int COLUMNS = 16;
  private static final String HEAD =
      """
      -- MySQL dump 10.13  Distrib 8.0.36, for Linux (x86_64)
      /*!50503 SET NAMES utf8mb4 */;
      /*!40103 SET TIME_ZONE='+00:00' */;
      /*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
      DROP TABLE IF EXISTS `lineitem`;
      CREATE TABLE `lineitem` (
        `l_orderkey` bigint NOT NULL,
        `l_partkey` bigint NOT NULL,
        `l_suppkey` bigint NOT NULL,
        `l_linenumber` int NOT NULL,
        `l_quantity` decimal(12,2) NOT NULL,
        `l_extendedprice` decimal(12,2) NOT NULL,
        `l_discount` decimal(12,2) NOT NULL,
        `l_tax` decimal(12,2) NOT NULL,
        `l_returnflag` char(1) NOT NULL,
        `l_linestatus` char(1) NOT NULL,
        `l_shipdate` date NOT NULL,
        `l_commitdate` date NOT NULL,
        `l_receiptdate` date NOT NULL,
        `l_shipinstruct` char(25) NOT NULL,
        `l_shipmode` char(10) NOT NULL,
        `l_comment` varchar(44) NOT NULL,
        PRIMARY KEY (`l_orderkey`,`l_linenumber`)
      ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
      LOCK TABLES `lineitem` WRITE;
      /*!40000 ALTER TABLE `lineitem` DISABLE KEYS */;
      """;
  private static final String TAIL =
      """
      /*!40000 ALTER TABLE `lineitem` ENABLE KEYS */;
      UNLOCK TABLES;
      /*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
      -- Dump completed on 2025-01-01  0:00:00
      """;

  private LineItemDump() {}

  /** Takes a file of {@link LineItems}, and keeps the dump beside it. */
  static Path of(Path csv) throws IOException {
    return Inputs.cached(csv.resolveSibling(csv.getFileName() + ".sql"), out -> write(csv, out));
  }

  private static void write(Path csv, Writer out) throws IOException {
    out.write(HEAD);
    try (BufferedReader lines = Files.newBufferedReader(csv)) {
      lines.readLine();
      for (String line = lines.readLine(); line != null; ) {
        StringJoiner statement = new StringJoiner(",", "INSERT INTO `lineitem` VALUES ", ";\n");
        for (; line != null && statement.length() < STATEMENT_BYTES; line = lines.readLine()) {
          statement.add(tuple(line));
        }
        out.write(statement.toString());
      }
    }
    out.write(TAIL);
  }

  /** No value holds a quote or a backslash, and only the last holds commas. */
  private static String tuple(String line) {
    String[] fields = line.replace("\"", "").split(",", COLUMNS);
    for (int field = NUMBERS; field < COLUMNS; field++) {
      fields[field] = "'" + fields[field] + "'";
    }
    return "(" + String.join(",", fields) + ")";
  }
}
