package io.spillway.tool;

import io.spillway.size.Sizes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What {@code inspect} prints for people. */
final class TextReport {
  private final StringBuilder text = new StringBuilder();
  private final int top;

  private TextReport(int top) {
    this.top = top;
  }

  static String of(
      Snapshot snapshot, List<OperatorSizes> operators, @Nullable Forecast forecast, int top) {
    TextReport report = new TextReport(top);
    report.text.append(
        String.format(
            Locale.ROOT,
            "Checkpoint %d at %s: %s stored\n",
            snapshot.metadata.getCheckpointId(),
            snapshot.path,
            Sizes.format(snapshot.storedBytes())));
    operators.forEach(report::addOperator);
    if (forecast != null) {
      report.addForecast(forecast, operators.stream().anyMatch(sizes -> !sizes.gaps.isEmpty()));
    }
    return report.text.toString();
  }

  private void addOperator(OperatorSizes sizes) {
    text.append("\nOperator ").append(Snapshot.titleOf(sizes.operator));
    text.append(": ").append(Sizes.format(sizes.operator.getStateSize())).append(" stored");
    sizes.formats.forEach(format -> text.append(" in ").append(format.title));
    if (sizes.states().isEmpty() && sizes.liveBytes() == 0) {
      text.append('\n');
      addLines(sizes.gaps);
      return;
    }
    text.append(", ").append(Sizes.format(sizes.liveBytes())).append(" of live keyed state\n");
    addSpread("Subtasks", sizes.bytesBySubtask);
    addSpread("Key groups", sizes.bytesByKeyGroup);
    sizes.states().forEach(this::addState);
    addLines(sizes.gaps);
  }

  private void addForecast(Forecast forecast, boolean hasGaps) {
    text.append(
        String.format(
            Locale.ROOT,
            "\n"
                + "On Spillway, the fullest TaskManager, with %s of heap, %s of managed memory and"
                + " %d %s, would use about:\n",
            Sizes.format(forecast.heapSize),
            Sizes.format(forecast.managedSize),
            forecast.slots,
            forecast.slots == 1 ? "slot" : "slots"));
    List<String> lines = new ArrayList<>();
    lines.add(
        "Heap: up to "
            + Sizes.format(forecast.heapBytes)
            + ", of a budget of "
            + Sizes.format(forecast.budgetBytes));
    lines.add("Managed memory: " + Sizes.format(forecast.managedBytes));
    lines.add(
        "Disk: "
            + Sizes.format(forecast.diskBytes)
            + " at first, and up to twice that as state changes");
    if (forecast.downloadBytes > 0) {
      lines.add(
          "Disk while it starts: "
              + Sizes.format(forecast.downloadBytes)
              + " more, for copies of the snapshot's files");
    }
    lines.addAll(
        forecast.obstacles.isEmpty() ? List.of("No limit is in the way.") : forecast.obstacles);
    if (hasGaps) {
      lines.add("This rests only on what could be counted above.");
    }
    addLines(lines);
  }

  private void addLines(Collection<String> lines) {
    lines.forEach(line -> text.append("  ").append(line).append('\n'));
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
