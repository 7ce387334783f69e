package dev.sluice.bench;

import io.trino.tpch.LineItem;
import io.trino.tpch.LineItemGenerator;
import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** TPC-H {@code lineitem} as CSV, in key order and so in no order of shipping date. */
enum LineItems {
  /** The reference workload: one row in twenty comes again at the end, with {@code v2 } added. */
  REFERENCE,
  /** Every key once. */
  DISTINCT,
  /** The same rows, but the second half takes the keys of the first, shuffled. */
  PAIRED,
  /** The same rows under other line numbers, so within the range of the keys but not among them. */
  SHIFTED,
  /** The first 60,000 rows of {@link #SHIFTED}. */
  APPENDED,
  /** One row in a hundred, at random, with {@code v3 } added. */
  FEW_UPDATED,
  /** One row in two, likewise. */
  HALF_UPDATED;

  static final String COLUMNS =
      "l_orderkey,l_partkey,l_suppkey,l_linenumber,l_quantity,l_extendedprice,l_discount,l_tax,l_returnflag,l_linestatus,l_shipdate,l_commitdate,l_receiptdate,l_shipinstruct,l_shipmode,l_comment";
  static final String REPEAT_MARK = "v2 ";
  static final String UPDATE_MARK = "v3 ";
  private static final int APPENDED_ROWS = 60_000;
  private static final int PARTS_AT_SCALE_ONE = 200;

  private record Key(long order, int line) {
    static Key of(LineItem item) {
      return new Key(item.getOrderKey(), item.getLineNumber());
    }
  }

  /** Writes the file unless it is there from an earlier run. */
  Path file(Path folder, double scale) throws IOException {
    return Inputs.cached(
        folder.resolve("lineitem-" + name().toLowerCase(Locale.ROOT) + "-" + scale + ".csv"),
        out -> {
          out.write(COLUMNS + "\n");
          if (this == REFERENCE) {
            writeReference(out, scale);
          } else {
            write(out, new LineItemGenerator(scale, 1, 1));
          }
        });
  }

  /** Every core makes parts. They are taken in order, so the file is the same on any machine. */
  private static void writeReference(Writer out, double scale) throws IOException {
    int parts = (int) Math.ceil(scale * PARTS_AT_SCALE_ONE);
    int cores = Runtime.getRuntime().availableProcessors();
    Random random = new Random(7);
    List<String> repeats = new ArrayList<>();
    Queue<CompletableFuture<List<String>>> ahead = new ArrayDeque<>();
    ExecutorService threads = Executors.newFixedThreadPool(cores);
    try {
      for (int taken = 0; taken < parts; taken++) {
        while (ahead.size() <= cores && taken + ahead.size() < parts) {
          Iterable<LineItem> part = new LineItemGenerator(scale, taken + ahead.size() + 1, parts);
          ahead.add(CompletableFuture.supplyAsync(() -> lines(part), threads));
        }
        for (String line : ahead.remove().join()) {
          out.write(line);
          if (random.nextInt(20) == 0) {
            repeats.add(marked(line, REPEAT_MARK));
          }
        }
      }
    } finally {
      threads.shutdown();
    }
    Collections.shuffle(repeats, random);
    for (String repeat : repeats) {
      out.write(repeat);
    }
  }

  /** The line, with a mark at the start of its comment. */
  static String marked(String line, String mark) {
    return new StringBuilder(line).insert(line.indexOf('"') + 1, mark).toString();
  }

  private static List<String> lines(Iterable<LineItem> items) {
    List<String> lines = new ArrayList<>();
    items.forEach(item -> lines.add(line(Key.of(item), item, "")));
    return lines;
  }

  private void write(Writer out, Iterable<LineItem> items) throws IOException {
    Random random = new Random(7);
    List<Key> secondHalf = new ArrayList<>();
    if (this == PAIRED) {
      items.forEach(item -> secondHalf.add(Key.of(item)));
      secondHalf.subList(secondHalf.size() / 2, secondHalf.size()).clear();
      Collections.shuffle(secondHalf, random);
    }
    int number = 0;
    for (LineItem item : items) {
      Key key = Key.of(item);
      if (this == APPENDED && number == APPENDED_ROWS) {
        break;
      } else if (this == FEW_UPDATED || this == HALF_UPDATED) {
        if (random.nextInt(this == FEW_UPDATED ? 100 : 2) == 0) {
          out.write(line(key, item, UPDATE_MARK));
        }
        continue;
      } else if (this == SHIFTED || this == APPENDED) {
        key = new Key(key.order(), key.line() + 10);
      } else if (this == PAIRED && number >= secondHalf.size()) {
        key = secondHalf.get(number % secondHalf.size());
      }
      number++;
      out.write(line(key, item, ""));
    }
  }

  private static String line(Key key, LineItem item, String mark) {
    return Stream.of(
            key.order(),
            item.getPartKey(),
            item.getSupplierKey(),
            key.line(),
            cents(item.getQuantity() * 100),
            cents(item.getExtendedPriceInCents()),
            cents(item.getDiscountPercent()),
            cents(item.getTaxPercent()),
            item.getReturnFlag(),
            item.getStatus(),
            LocalDate.ofEpochDay(item.getShipDate()),
            LocalDate.ofEpochDay(item.getCommitDate()),
            LocalDate.ofEpochDay(item.getReceiptDate()),
            item.getShipInstructions(),
            item.getShipMode(),
            '"' + mark + item.getComment() + '"')
        .map(String::valueOf)
        .collect(Collectors.joining(",", "", "\n"));
  }

  private static BigDecimal cents(long amount) {
    return BigDecimal.valueOf(amount, 2);
  }
}
