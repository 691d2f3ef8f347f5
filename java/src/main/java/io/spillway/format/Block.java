package io.spillway.format;

import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Records of one table in one key group. */
@Internal
public final class Block {
  /** Added to the code of a block's kind. */
  static final int COMPRESSED = 0x80;

  static final int FOOTER_CODE = 3;

  /** Kind, key group, table, stored length and length. */
  static final int HEADER_BYTES = 13;

  /** Those, and the checksums of the header and of the whole block. */
  static final int FRAME_BYTES = HEADER_BYTES + 2 * Integer.BYTES;

  public final int keyGroup;
  public final Table table;

  public final Kind kind;

  /** A batch of records. */
  public final byte[] records;

  Block(int keyGroup, Table table, Kind kind, byte[] records) {
    this.keyGroup = keyGroup;
    this.table = table;
    this.kind = kind;
    this.records = records;
  }

  /** It covers the file's id and the block's place too, so that no block can pass for another. */
  static int checksum(UUID file, long offset, byte[] header, byte[] stored, int storedLength) {
    CRC32C checksum = new CRC32C();
    checksum.update(
        ByteBuffer.allocate(3 * Long.BYTES)
            .putLong(file.getMostSignificantBits())
            .putLong(file.getLeastSignificantBits())
            .putLong(offset)
            .array());
    checksum.update(header);
    checksum.update(stored, 0, storedLength);
    return (int) checksum.getValue();
  }

  /** What a block's records say. */
  public enum Kind {
    /** Each sets its key's value. */
    WRITES(0),
    /** Each deletes its key. */
    DELETES(1),
    /** Each is the head of a split collection, all of whose parts are deleted. */
    DROPS(2);

    /** Its number in files. */
    final int code;

    Kind(int code) {
      this.code = code;
    }

    static @Nullable Kind of(int code) {
      return Stream.of(values()).filter(kind -> kind.code == code).findAny().orElse(null);
    }
  }
}
