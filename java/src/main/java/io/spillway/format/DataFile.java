package io.spillway.format;

import java.util.UUID;
import org.apache.flink.annotation.Internal;

/** What a manifest says of one data file. */
@Internal
public final class DataFile {
  public final long length;

  /** The size of its records before compression. */
  public final long recordBytes;

  final UUID id;
  final long footerOffset;

  DataFile(UUID id, long length, long footerOffset, long recordBytes) {
    this.id = id;
    this.length = length;
    this.footerOffset = footerOffset;
    this.recordBytes = recordBytes;
  }

  /** Its name in Flink's handle, and in a local copy. */
  public String name() {
    return nameOf(id);
  }

  public static String nameOf(UUID id) {
    return id + ".spillway";
  }
}
