package io.spillway.limits;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.FlinkRuntimeException;

/**
 * The most that each part of an entry may take when it is serialized.
 *
 * <p>A record in the store has at most 1 GiB. That must hold a key, a namespace and a value, and a
 * page of a sorted set, in which about a dozen long map keys can meet.
 */
@Internal
public enum Limit {
  KEY("a key", 16 << 20, "Key by an id or a hash, and keep the rest in the value"),
  NAMESPACE("a namespace", 16 << 20, "Use an id or a hash, and keep the rest in the value"),
  MAP_KEY("a map key", 16 << 20, "Use an id or a hash, and keep the rest in the value"),
  TIMER("a timer", 16 << 20, "Use an id or a hash as its key and its namespace"),
  VALUE("a value", 1_000_000_000, "Split it over the elements of a ListState or a MapState");

  /** An element shares its record with the few that came before it. */
  private static final int NEIGHBOUR_BYTES = 32 << 20;

  public final int maxBytes;

  private final String part;
  private final String cure;

  Limit(String part, int maxBytes, String cure) {
    this.part = part;
    this.maxBytes = maxBytes;
    this.cure = cure;
  }

  /** Checks the value of a record, which may be a run of elements. */
  public static void checkRecordValue(long bytes) {
    if (bytes > VALUE.maxBytes + NEIGHBOUR_BYTES) {
      VALUE.check(bytes);
    }
  }

  public void check(long bytes) {
    if (bytes > maxBytes) {
      throw new Exceeded(
          part
              + " of "
              + bytes
              + " bytes, over the limit of "
              + maxBytes
              + " bytes. "
              + cure
              + ".");
    }
  }

  /** Codecs do not know their state's name, so whoever does catches this. */
  public static final class Exceeded extends FlinkRuntimeException {
    private static final long serialVersionUID = 1L;

    private Exceeded(String complaint) {
      super(complaint);
    }

    public FlinkRuntimeException in(String state) {
      return new FlinkRuntimeException(
          "In state '" + state + "', Spillway refuses " + getMessage());
    }
  }
}
