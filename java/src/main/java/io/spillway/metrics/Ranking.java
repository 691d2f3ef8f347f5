package io.spillway.metrics;

import io.spillway.codec.KeyNames;
import io.spillway.codec.RecordBatch;
import java.nio.ByteBuffer;
import java.util.StringJoiner;
import java.util.function.DoubleFunction;

/** One state's hottest or largest keys. They are hashed only when someone reads them. */
final class Ranking {
  private final String state;
  private final byte[] batch;

  /** The batch has the first key first, and each one's amount as a {@code double}. */
  Ranking(String state, byte[] batch) {
    this.state = state;
    this.batch = batch;
  }

  /** The first key's amount, or zero. */
  double top() {
    RecordBatch keys = new RecordBatch(batch);
    return keys.next() ? amount(keys) : 0;
  }

  String describe(KeyNames names, boolean showsKeys, DoubleFunction<String> unit) {
    StringJoiner text = new StringJoiner(", ", state + ": ", "");
    for (RecordBatch keys = new RecordBatch(batch); keys.next(); ) {
      byte[] key = keys.copyKey();
      String shown = showsKeys ? " '" + KeyNames.textOf(key) + "'" : "";
      text.add(names.hashOf(key) + shown + " " + unit.apply(amount(keys)));
    }
    return text.toString();
  }

  private static double amount(RecordBatch key) {
    return ByteBuffer.wrap(key.copyValue()).getDouble();
  }
}
