package io.spillway.metrics;

import io.spillway.codec.KeyNames;
import io.spillway.codec.KeyText;
import io.spillway.codec.RecordBatch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.DoubleFunction;
import org.jspecify.annotations.Nullable;

/** One state's hottest or largest keys. They are hashed only when someone reads them. */
final class Ranking {
  private final String state;
  private final byte[] batch;

  /** Empty unless keys are shown. */
  private final List<String> texts = new ArrayList<>();

  /** The batch has the first key first, and each one's amount as a {@code double}. */
  Ranking(String state, byte[] batch, @Nullable KeyText shown) {
    this.state = state;
    this.batch = batch;
    for (RecordBatch keys = new RecordBatch(batch); shown != null && keys.next(); ) {
      texts.add(shown.of(keys.copyKey()));
    }
  }

  /** The first key's amount, or zero. */
  double top() {
    RecordBatch keys = new RecordBatch(batch);
    return keys.next() ? amount(keys) : 0;
  }

  String describe(KeyNames names, DoubleFunction<String> unit) {
    StringJoiner text = new StringJoiner(", ", state + ": ", "");
    RecordBatch keys = new RecordBatch(batch);
    for (int place = 0; keys.next(); place++) {
      String shown = texts.isEmpty() ? "" : " " + texts.get(place);
      text.add(names.hashOf(keys.copyKey()) + shown + " " + unit.apply(amount(keys)));
    }
    return text.toString();
  }

  private static double amount(RecordBatch key) {
    return ByteBuffer.wrap(key.copyValue()).getDouble();
  }
}
