package dev.sluice.internal.formats.csv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.OptionNames;
import dev.sluice.SluiceException;
import dev.sluice.internal.columns.SchemaText;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.Reading;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is guessed of a CSV file, and what is left to the user. A tilde ends a line. */
class CsvRulesTest {
  @TempDir Path folder;
  private final Reading reading = new Reading();

  @Test
  void aBlankLineInsideTheLastValueStartsNoFooter() throws IOException {
    assertThat(read("n,note~1,a~2,\"b~~c\"~").lines()).containsExactly("1|a", "2|b\n\nc");
  }

  private Reading.Table read(String text) throws IOException {
    return reading.of(Files.writeString(folder.resolve("a.csv"), text.replace('~', '\n')));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '§',
      quoteCharacter = '`',
      textBlock =
          """
          v~3.9~3.10~3.11 § v string § 3.9~3.10~3.11
          v~4.5~10.50~7.05 § v decimal(18, 2) § 4.50~10.50~7.05
          k,v~a,1~b,2~c, § k string, v long § a|1~b|2~c|NULL
          v~1.0~2.25 § v decimal(18, 2) § 1.00~2.25
          k;v~a;4,2~b;4,20 § k string, v string § a|4,2~b|4,20
          v~2023.7.1~2023.11.20 § v string § 2023.7.1~2023.11.20
          v~2023.07.01~2023.11.20 § v date § 2023-07-01~2023-11-20
          v~1.234.567~2.345.678 § v string § 1.234.567~2.345.678
          h;p~10.100.100.101;1,5 § h string, p decimal(18, 1) § 10.100.100.101|1.5
          p,v~1.5,"4,7"~2.5,"8,9" § p decimal(18, 1), v string § 1.5|4,7~2.5|8,9
          k,v~a,"4,75"~b,"8,05" § k string, v decimal(18, 2) § a|4.75~b|8.05
          k,v~a,"4,750.5"~b,"8,100" § k string, v decimal(18, 1) § a|4750.5~b|8100.0
          v~.125~-.5~3 § v decimal(18, 3) § 0.125~-0.500~3.000
          v~0.7999999999999999~2.5 § v double § 0.7999999999999999~2.5
          v~0.7999999999999999~2.5000000000000000 § v decimal(38, 16) § 0.7999999999999999~2.5000000000000000
          v~1.5~NaN~-Inf § v double § 1.5~NaN~-Infinity
          k,v~1,Nan~2,nan § k long, v string § 1|Nan~2|nan
          k,v~1,T~2,N § k long, v string § 1|T~2|N
          k,v~1,y~2,N/A~3,n § k long, v boolean § 1|true~2|NULL~3|false
          "c","n"~"NA",NA~NA,4~"SE",5 § c string, n long § NA|NULL~NULL|4~SE|5
          n,s~\\\\N,\\\\N~4,x § n long, s string § NULL|NULL~4|x
          n,s~3,C:\\new § n long, s string § 3|C:\\new
          n\u0001s~3\u0001a,b § n long, s string § 3|a,b
          n,s~-,---~1,a~2,b § n long, s string § 1|a~2|b
          n,s~1,a~\uFEFFn,s~2,b § n long, s string § 1|a~2|b
          `#a "b~# c,d~n,s~1,a` § n long, s string § 1|a
          `#n,s~1,a` § `#n long, s string` § 1|a
          Card;1234~~From;May~To;June~~d;t;a~30.05.2025;x;-1,5 § d date, t string, a decimal(18, 1) § 2025-05-30|x|-1.5
          ,s~0,a~1,b § column_1 long, s string § 0|a~1|b
          zip~02134~90210~10001 § zip string § 02134~90210~10001
          n~1~2~x~3 § n string § 1~2~x~3
          """)
  void aFileIsReadSo(String text, String columns, String rows) throws IOException {
    Reading.Table table = read(text);
    assertThat(table.columns()).isEqualTo(columns);
    assertThat(String.join("~", table.lines())).isEqualTo(rows);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '§',
      quoteCharacter = '`',
      textBlock =
          """
          k,v~a,"204,317"~b,"511,512" § could be a list
          p,v~1.5,"204,317" § could be a list
          k,v~a,3~b,"6,6"~c,1 § --decimal-mark point
          AB-17,screw,~AB-18,nail,4 § --header off
          2 May 2025,rent,NULL~3 May 2025,food,4 § --header off
          https://a.example/x,One~https://b.example/y,Two § --header off
          Stock,All sites~sku,qty~a,1~b,2 § --skip-lines 1
          t,v~s,mV~1,2~3,4~5,6 § --skip-lines 2 --header off
          k,v~,F~a,60~b,61 § --skip-lines 2 --header off
          d,v~2025-01-01,1~2025-01-02,2~2025-01-03,3~Mean,2~Max,3~~ § --skip-footer 2
          k,v~a,1~b,2~Grand Total,3~~ § line 4: the last line
          k,v~a,1~b,2~All,3 § line 4: the last line
          k,v~a,1~b,2~,~Sum,3~,~From the ledger, § --skip-footer 3
          k,v~a,1~b,2~,~Printed on Monday,~Confidential, § --skip-footer 2
          k;v~a;1,5~b;2~Summe:;3,5; § --skip-footer 1
          k,v~a,1~b,2~c,3~,6 § --skip-footer 1
          name~Ann~Bob~~(2 rows affected) § --skip-footer 1
          k,v~a,1~b,2~~Printed on Monday § --skip-footer 1
          k,v~a,b~k,v~c,d § repeats the header
          n\ts~1\t"a~2\tb~3\tc"~4\td § --quote none
          n\ts~\\N\ta\\tb~1\tc § --dialect postgres
          k v~a 1~b 2 § --delimiter ' '
          "a","b"~"r1",1,2~"r2",3,4 § row names
          """)
  void aFileIsRefused(String text, String words) {
    assertThatThrownBy(() -> read(text))
        .isInstanceOf(SluiceException.class)
        .hasMessageContaining(OptionNames.JAVA.respell(words));
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n", "\r"})
  void aFooterIsPassedOverWhateverItHolds(String end) throws IOException {
    String rows =
        IntStream.range(0, 30_000).mapToObj(i -> "x," + i + end).collect(Collectors.joining());
    String text = "k,v" + end + rows + "Total,9" + end + end + "a \"lone,\"quote" + end + end;
    reading.csv = CsvChoices.NONE.withSkipFooter(3);
    assertThat(read(text).lines()).hasSize(30_000).endsWith("x|29999");
    reading.csv = CsvChoices.NONE.withSkipFooter(1);
    assertThatThrownBy(() -> read(text)).hasMessageContaining("line 30002", "skipFooter(3)");
  }

  @Test
  void theUserCanSayThatAnOddLineIsARow() throws IOException {
    reading.csv = CsvChoices.NONE.withSkipFooter(0);
    assertThat(read("firm,v~Shell,1~BP,2~Total,3").lines()).endsWith("Total|3");
    reading.declared = SchemaText.parse("v string");
    assertThat(read("k,v~a,1~b,2~c,none yet").lines()).endsWith("c|none yet");
  }

  @Test
  void anOddLineIsARowIfAnotherFileMakesTheColumnText() throws IOException {
    Path codes = Files.writeString(folder.resolve("b.csv"), "n,code\n4,x\n5,y\n");
    Path odd = Files.writeString(folder.resolve("a.csv"), "n,code\n1,10\n2,20\n3,z\n");
    assertThat(reading.of(odd, codes).lines()).containsExactly("1|10", "2|20", "3|z", "4|x", "5|y");
  }
}
