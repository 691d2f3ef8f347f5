package io.spillway.tool;

import io.spillway.codec.KeyNames;
import io.spillway.format.StoredState;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The live entries of one state or timer queue, over all subtasks. */
final class StateSizes {
  private static final Comparator<LargeKey> BY_SIZE = Comparator.comparingLong(key -> key.bytes);

  final StoredState state;
  long entries;
  long bytes;

  /** Of a key with its namespace, or of a map's key. */
  long longestKeyBytes;

  /** Of a value, or of a map's element. */
  long longestValueBytes;

  long longestEntryBytes;

  private final Request request;
  private final PriorityQueue<LargeKey> largest = new PriorityQueue<>(BY_SIZE);

  StateSizes(StoredState state, Request request) {
    this.state = state;
    this.request = request;
  }

  void add(
      int keyGroup, byte[] key, long entryBytes, KeyNames names, Function<byte[], String> text) {
    entries++;
    bytes += entryBytes;
    longestKeyBytes = Math.max(longestKeyBytes, key.length);
    longestEntryBytes = Math.max(longestEntryBytes, entryBytes);
    if (state.kind != StoredState.Kind.TIMERS
        && (largest.size() < request.top || entryBytes > largest.element().bytes)) {
      largest.add(
          new LargeKey(
              keyGroup, entryBytes, names.hashOf(key), request.showsKeys ? text.apply(key) : null));
      if (largest.size() > request.top) {
        largest.remove();
      }
    }
  }

  void notePiece(byte[] mapKey, byte[] value) {
    longestKeyBytes = Math.max(longestKeyBytes, mapKey.length);
    if (state.kind != StoredState.Kind.LIST) {
      longestValueBytes = Math.max(longestValueBytes, value.length);
    }
  }

  /** The largest comes first. */
  List<LargeKey> largestKeys() {
    return largest.stream().sorted(BY_SIZE.reversed()).collect(Collectors.toList());
  }

  /** A key with its namespace. */
  static final class LargeKey {
    final int keyGroup;
    final long bytes;
    final String hash;

    /** Null unless the user has asked to see it. */
    final @Nullable String text;

    LargeKey(int keyGroup, long bytes, String hash, @Nullable String text) {
      this.keyGroup = keyGroup;
      this.bytes = bytes;
      this.hash = hash;
      this.text = text;
    }
  }
}
