package io.spillway.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.spillway.codec.RecordBatch;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.List;
import java.util.function.Function;

/** One backend's states and rates, and what follows from them, at one moment. */
final class Survey {
  final List<StateFigures> states;
  final Rates rates;
  final long extraHeapBytesFor90;
  final long extraHeapBytesFor97;
  final long extraHeapBytesForAll;

  /** Negative if no room is running out. */
  final long secondsUntilFull;

  final String budgetReason;
  final String bottleneck;
  final String advice;
  final double advisedSpeedUp;

  /** Reads Rust's reply, whose numbers begin with the rows that {@code readStates} takes. */
  Survey(byte[] reply, Function<LongBuffer, List<StateFigures>> readStates) {
    RecordBatch records = new RecordBatch(reply);
    records.next();
    budgetReason = new String(records.copyKey(), UTF_8);
    LongBuffer fields = ByteBuffer.wrap(records.copyValue()).asLongBuffer();
    states = readStates.apply(fields);
    rates = new Rates(fields);
    extraHeapBytesFor90 = fields.get();
    extraHeapBytesFor97 = fields.get();
    extraHeapBytesForAll = fields.get();
    long seconds = fields.get();
    secondsUntilFull = seconds == Long.MAX_VALUE ? -1 : seconds;
    advisedSpeedUp = Double.longBitsToDouble(fields.get());
    records.next();
    bottleneck = new String(records.copyKey(), UTF_8);
    advice = new String(records.copyValue(), UTF_8);
  }
}
