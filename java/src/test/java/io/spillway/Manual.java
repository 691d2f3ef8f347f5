package io.spillway;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tables of the manual that are made from the code. */
public final class Manual {
  private Manual() {}

  /** Compares the page's table of this header with the rows, or rewrites it on request. */
  public static void assertTable(String page, List<String> header, Stream<List<String>> rows)
      throws IOException {
    Path file = Path.of("../docs", page);
    String text = Files.readString(file);
    String head = line(header) + "|---".repeat(header.size()) + "|\n";
    assertThat(text).containsOnlyOnce(head);
    int start = text.indexOf(head) + head.length();
    int end = text.indexOf("\n\n", start - 1) + 1;
    String expected = rows.map(Manual::line).collect(Collectors.joining());
    if (Boolean.getBoolean("manual.write")) {
      Files.writeString(file, text.substring(0, start) + expected + text.substring(end));
    } else {
      assertThat(text.substring(start, end))
          .as("The table in %s, which ./gradlew writeManual brings up to date", page)
          .isEqualTo(expected);
    }
  }

  private static String line(List<String> cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }
}
