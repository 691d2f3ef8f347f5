package io.spillway.tool;

import io.spillway.size.Sizes;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What {@code inspect} prints for people. */
final class TextReport {
  private final StringBuilder text = new StringBuilder();
  private final int top;

  private TextReport(int top) {
    this.top = top;
  }

  static String of(Snapshot snapshot, List<OperatorSizes> operators, int top) {
    TextReport report = new TextReport(top);
    report.text.append(
        String.format(
            Locale.ROOT,
            "Checkpoint %d at %s: %s stored\n",
            snapshot.metadata.getCheckpointId(),
            snapshot.path,
            Sizes.format(snapshot.storedBytes())));
    operators.forEach(report::addOperator);
    return report.text.toString();
  }

  private void addOperator(OperatorSizes sizes) {
    text.append("\nOperator ").append(Snapshot.titleOf(sizes.operator));
    text.append(": ").append(Sizes.format(sizes.operator.getStateSize())).append(" stored");
    if (sizes.hasForeignState) {
      text.append(", with keyed state that is not in Spillway's format");
    }
    if (sizes.states().isEmpty()) {
      text.append('\n');
      return;
    }
    text.append(", ").append(Sizes.format(sizes.liveBytes())).append(" of live keyed state\n");
    addSpread("Subtasks", sizes.bytesBySubtask);
    addSpread("Key groups", sizes.bytesByKeyGroup);
    sizes.states().forEach(this::addState);
  }

  private void addSpread(String what, long[] bytes) {
    String largest =
        IntStream.range(0, bytes.length)
            .boxed()
            .sorted(Comparator.comparingLong(index -> -bytes[index]))
            .limit(top)
            .map(index -> "#" + index + " " + Sizes.format(bytes[index]))
            .collect(Collectors.joining(", "));
    text.append(
        String.format(
            Locale.ROOT,
            "  %s: %d, skew %.2f. Largest: %s\n",
            what,
            bytes.length,
            OperatorSizes.skew(bytes),
            largest));
  }

  private void addState(StateSizes sizes) {
    text.append(
        String.format(
            Locale.ROOT,
            "  State '%s' (%s): %s, entries: %,d\n",
            sizes.state.name,
            sizes.state.kind.name().toLowerCase(Locale.ROOT),
            Sizes.format(sizes.bytes),
            sizes.entries));
    for (StateSizes.LargeKey key : sizes.largestKeys()) {
      text.append(
          String.format(
              Locale.ROOT,
              "    %10s  key %s in group %d%s\n",
              Sizes.format(key.bytes),
              key.hash,
              key.keyGroup,
              key.text == null ? "" : ": " + key.text));
    }
  }
}
