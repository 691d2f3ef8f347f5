package io.spillway.benchmark.sql;

import static java.nio.charset.StandardCharsets.US_ASCII;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryStringData;

/**
 * Strings that cost no copying: slices of one long text of made-up words. Some words are far more
 * common than others, so the strings compress somewhat, as prose does.
 */
public final class Text {
  private static final int BYTES = 1 << 20;
  private static final int VOCABULARY = 4_096;
  private static final int WORD_SKEW = 3;
  private static final MemorySegment[] WORDS = {MemorySegmentFactory.wrap(words())};

  private Text() {}

  /** Returns the slice that {@code hash} picks, of a half to one and a half times the mean. */
  public static StringData slice(int meanLength, long hash) {
    int length = meanLength / 2 + Hashes.below(meanLength + 1, hash << 32);
    return BinaryStringData.fromAddress(WORDS, Hashes.below(BYTES - length, hash), length);
  }

  private static byte[] words() {
    StringBuilder text = new StringBuilder();
    while (text.length() < BYTES) {
      int word = Hashes.skewedBelow(VOCABULARY, WORD_SKEW, Hashes.of(-1, text.length()));
      int letters = 2 + Hashes.below(8, Hashes.of(word, 0));
      for (int letter = 1; letter <= letters; letter++) {
        text.append((char) ('a' + Hashes.below(26, Hashes.of(word, letter))));
      }
      text.append(' ');
    }
    return text.toString().getBytes(US_ASCII);
  }
}
