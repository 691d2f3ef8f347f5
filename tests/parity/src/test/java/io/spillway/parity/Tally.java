package io.spillway.parity;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/**
 * A sink that counts how many ids gave each answer, in little heap. It serves one job at a time.
 */
final class Tally implements Sink<Answer> {
  private static final long serialVersionUID = 1L;
  private static final int MAX_TEXTS = 30;
  private static final Map<String, BitSet> IDS_BY_TEXT = new HashMap<>();

  static synchronized void forget() {
    IDS_BY_TEXT.clear();
  }

  static synchronized Map<String, Integer> idsByAnswer() {
    Map<String, Integer> counts = new TreeMap<>();
    IDS_BY_TEXT.forEach((text, ids) -> counts.put(text, ids.cardinality()));
    counts.values().removeIf(count -> count == 0);
    return counts;
  }

  private static synchronized void add(Answer answer) {
    int id = (int) answer.id;
    BitSet ids = idsOf(answer.text);
    if (ids.get(id) != answer.retracts) {
      idsOf((answer.retracts ? "retracted unseen: " : "repeated: ") + answer.text).set(id);
    }
    ids.set(id, !answer.retracts);
  }

  private static BitSet idsOf(String text) {
    boolean fits = IDS_BY_TEXT.size() < MAX_TEXTS || IDS_BY_TEXT.containsKey(text);
    return IDS_BY_TEXT.computeIfAbsent(fits ? text : "others", unused -> new BitSet());
  }

  @Override
  public SinkWriter<Answer> createWriter(WriterInitContext context) {
    return new SinkWriter<>() {
      @Override
      public void write(Answer answer, Context unused) {
        add(answer);
      }

      @Override
      public void flush(boolean endOfInput) {}

      @Override
      public void close() {}
    };
  }
}
