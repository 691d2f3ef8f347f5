package io.spillway.tool;

import io.spillway.format.StoredState;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The live entries of one state or timer queue, over all subtasks. */
final class StateSizes {
  private static final Comparator<LargeKey> BY_SIZE = Comparator.comparingLong(key -> key.bytes);

  final StoredState state;
  long entries;
  long bytes;
  private final Request request;
  private final PriorityQueue<LargeKey> largest = new PriorityQueue<>(BY_SIZE);

  StateSizes(StoredState state, Request request) {
    this.state = state;
    this.request = request;
  }

  void add(int keyGroup, byte[] key, long entryBytes) {
    entries++;
    bytes += entryBytes;
    if (state.kind != StoredState.Kind.TIMERS
        && (largest.size() < request.top || entryBytes > largest.element().bytes)) {
      largest.add(new LargeKey(keyGroup, key, entryBytes, request.showsKeys));
      if (largest.size() > request.top) {
        largest.remove();
      }
    }
  }

  /** The largest comes first. */
  List<LargeKey> largestKeys() {
    return largest.stream().sorted(BY_SIZE.reversed()).collect(Collectors.toList());
  }

  /** A key with its namespace. */
  static final class LargeKey {
    private static final int MAX_SHOWN_BYTES = 200;

    final int keyGroup;
    final long bytes;
    final String hash;

    /** Null unless the user has asked to see it. */
    final @Nullable String text;

    LargeKey(int keyGroup, byte[] key, long bytes, boolean shown) {
      this.keyGroup = keyGroup;
      this.bytes = bytes;
      hash = hashOf(key);
      text = shown ? textOf(key) : null;
    }

    private static String hashOf(byte[] key) {
      try {
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(key);
        return String.format("%016x", ByteBuffer.wrap(digest).getLong());
      } catch (NoSuchAlgorithmException e) {
        throw new IllegalStateException("Every JVM has SHA-256.", e);
      }
    }

    private static String textOf(byte[] key) {
      StringBuilder text = new StringBuilder();
      for (int i = 0; i < Math.min(key.length, MAX_SHOWN_BYTES); i++) {
        boolean plain = key[i] >= ' ' && key[i] <= '~' && key[i] != '\\';
        text.append(plain ? Character.toString(key[i]) : String.format("\\x%02x", key[i]));
      }
      return text.append(key.length > MAX_SHOWN_BYTES ? "..." : "").toString();
    }
  }
}
