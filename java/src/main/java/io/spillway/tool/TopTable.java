package io.spillway.tool;

import io.spillway.size.Sizes;
import java.util.List;
import java.util.Locale;

/** What {@code top} prints for people. It fits 100 columns. */
final class TopTable {
  private static final int WIDTH = 100;
  private static final int NAME_WIDTH = 22;
  private static final String ROW =
      "%-" + NAME_WIDTH + "s %5s %5s %10s %4s %10s %10s %10s %10s %5s\n";
  private static final String INDENT = "    ";

  private final StringBuilder text = new StringBuilder();

  private TopTable() {}

  static String of(List<RunningJob> jobs) {
    TopTable table = new TopTable();
    jobs.forEach(table::addJob);
    // Names come from the cluster, and must not send commands to the terminal.
    return table.text.toString().replaceAll("[\\p{Cc}&&[^\n]]", "?").stripTrailing() + "\n";
  }

  private void addJob(RunningJob job) {
    if (job.operators.isEmpty()) {
      addWrapped("", job.whyEmpty());
    } else {
      text.append("Job '").append(job.name).append("' ").append(job.id).append("\n\n");
      addRow(
          "OPERATOR",
          "TASKS",
          "TIME",
          "ACCESSES/S",
          "HITS",
          "HEAP",
          "SPILLED",
          "MANAGED",
          "FILES",
          "SKEW");
      job.operators.forEach(this::addRowOf);
      job.operators.forEach(this::addDetails);
    }
    text.append('\n');
  }

  private void addRowOf(RunningOperator operator) {
    addRow(
        operator.name.length() > NAME_WIDTH
            ? operator.name.substring(0, NAME_WIDTH - 3) + "..."
            : operator.name,
        operator.subtasks,
        percent(operator.timeShare),
        String.format(Locale.ROOT, "%,.0f", operator.accessesPerSecond),
        percent(operator.hitRate),
        Sizes.format(operator.heapBytes),
        Sizes.format(operator.spilledBytes),
        Sizes.format(operator.managedMemoryBytes),
        Sizes.format(operator.fileBytes),
        String.format(Locale.ROOT, "%.1f", operator.skew));
  }

  private void addRow(Object... cells) {
    text.append(String.format(Locale.ROOT, ROW, cells));
  }

  private void addDetails(RunningOperator operator) {
    text.append('\n');
    addWrapped(
        "",
        operator.name
            + ", subtask "
            + operator.busiestSubtask
            + ". Bottleneck: "
            + operator.bottleneck);
    addWrapped(
        "  ",
        String.format(
            "Time: heap %s, serializers %s, store %s, disk %s, moving %s",
            percent(operator.heapTimeShare),
            percent(operator.serializerTimeShare),
            percent(operator.storeTimeShare),
            percent(operator.diskTimeShare),
            percent(operator.moveTimeShare)));
    operator.busiestStates.forEach(state -> addWrapped("  ", "State " + state));
    if (!operator.hottestKeys.isEmpty()) {
      addWrapped("  ", "Hottest keys of " + operator.hottestKeys);
    }
    addWrapped("  ", "Advice: " + operator.advice);
  }

  private void addWrapped(String indent, String paragraph) {
    StringBuilder line = new StringBuilder(indent);
    for (String word : paragraph.split(" ", -1)) {
      if (line.length() + word.length() > WIDTH && !line.toString().isBlank()) {
        text.append(line.toString().stripTrailing()).append('\n');
        line = new StringBuilder(INDENT);
      }
      line.append(word).append(' ');
    }
    text.append(line.toString().stripTrailing()).append('\n');
  }

  private static String percent(double share) {
    return Math.round(100 * share) + "%";
  }
}
