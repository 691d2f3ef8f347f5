package io.spillway.tool;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code inspect --json} prints. Programs read these names, so they must stay. Flink's own
 * JSON library is shaded, and its package may change with any release.
 */
final class JsonReport {
  private JsonReport() {}

  static String of(Snapshot snapshot, List<OperatorSizes> operators, @Nullable Forecast forecast) {
    return new Fields()
            .text("path", snapshot.path)
            .literal("checkpointId", snapshot.metadata.getCheckpointId())
            .literal("storedBytes", snapshot.storedBytes())
            .list("operators", operators, JsonReport::operator)
            .literal("forecast", forecast == null ? "null" : forecast(forecast))
        + "\n";
  }

  private static Fields operator(OperatorSizes sizes) {
    return new Fields()
        .text("id", sizes.operator.getOperatorID().toString())
        .text("name", Snapshot.nameOf(sizes.operator).orElse(null))
        .literal("storedBytes", sizes.operator.getStateSize())
        .literal("liveBytes", sizes.liveBytes())
        .literal("hasForeignState", sizes.hasForeignState)
        .texts(
            "formats", sizes.formats.stream().map(format -> format.name().toLowerCase(Locale.ROOT)))
        .texts("gaps", sizes.gaps.stream())
        .literal("subtaskSkew", OperatorSizes.skew(sizes.bytesBySubtask))
        .literal("keyGroupSkew", OperatorSizes.skew(sizes.bytesByKeyGroup))
        .literal("bytesBySubtask", Arrays.toString(sizes.bytesBySubtask))
        .literal("bytesByKeyGroup", Arrays.toString(sizes.bytesByKeyGroup))
        .list("states", sizes.states(), JsonReport::state);
  }

  private static Fields forecast(Forecast forecast) {
    return new Fields()
        .literal("heapBudgetBytes", forecast.budgetBytes)
        .literal("heapBytes", forecast.heapBytes)
        .literal("managedBytes", forecast.managedBytes)
        .literal("diskBytes", forecast.diskBytes)
        .literal("downloadBytes", forecast.downloadBytes)
        .texts("obstacles", forecast.obstacles.stream());
  }

  private static Fields state(StateSizes sizes) {
    return new Fields()
        .text("name", sizes.state.name)
        .text("kind", sizes.state.kind.name().toLowerCase(Locale.ROOT))
        .literal("entries", sizes.entries)
        .literal("bytes", sizes.bytes)
        .list("largestKeys", sizes.largestKeys(), JsonReport::key);
  }

  private static Fields key(StateSizes.LargeKey key) {
    return new Fields()
        .text("hash", key.hash)
        .text("key", key.text)
        .literal("keyGroup", key.keyGroup)
        .literal("bytes", key.bytes);
  }

  /** One object. It is ASCII, so that no terminal's encoding can spoil it. */
  private static final class Fields {
    private final StringJoiner fields = new StringJoiner(", ", "{", "}");

    Fields literal(String name, Object value) {
      fields.add('"' + name + "\": " + value);
      return this;
    }

    Fields text(String name, @Nullable String value) {
      return literal(name, value == null ? "null" : quote(value));
    }

    Fields texts(String name, Stream<String> values) {
      return literal(name, values.map(Fields::quote).collect(Collectors.joining(", ", "[", "]")));
    }

    <T> Fields list(String name, List<T> items, Function<T, Fields> form) {
      return literal(
          name,
          items.stream()
              .map(form)
              .map(Fields::toString)
              .collect(Collectors.joining(", ", "[", "]")));
    }

    private static String quote(String text) {
      return text.chars()
          .mapToObj(
              c ->
                  c < ' ' || c > '~' || c == '"' || c == '\\'
                      ? String.format("\\u%04x", c)
                      : Character.toString(c))
          .collect(Collectors.joining("", "\"", "\""));
    }

    @Override
    public String toString() {
      return fields.toString();
    }
  }
}
