package io.spillway.format;

import java.util.UUID;
import org.apache.flink.annotation.Internal;

/** What a manifest says of one data file. */
@Internal
public final class DataFile {
  public final long length;

  /** The size of its records as the store takes them in, and with plain values. */
  public final long recordBytes;

  public final long plainBytes;

  /**
   * The slices of which it has every record, numbered from key group 0: the first, and the one
   * after the last.
   */
  public final int rewrittenFrom;

  public final int rewrittenTo;

  /** Whether its checkpoint has written no later file. */
  public final boolean isLast;

  final UUID id;
  final long footerOffset;

  DataFile(
      UUID id,
      long length,
      long footerOffset,
      long recordBytes,
      long plainBytes,
      int rewrittenFrom,
      int rewrittenTo,
      boolean isLast) {
    this.id = id;
    this.length = length;
    this.footerOffset = footerOffset;
    this.recordBytes = recordBytes;
    this.plainBytes = plainBytes;
    this.rewrittenFrom = rewrittenFrom;
    this.rewrittenTo = rewrittenTo;
    this.isLast = isLast;
  }

  public DataFile asLast() {
    return new DataFile(
        id, length, footerOffset, recordBytes, plainBytes, rewrittenFrom, rewrittenTo, true);
  }

  /** Its name in Flink's handle, and in a local copy. */
  public String name() {
    return nameOf(id);
  }

  public static String nameOf(UUID id) {
    return id + ".spillway";
  }
}
