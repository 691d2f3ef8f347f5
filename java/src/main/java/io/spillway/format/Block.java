package io.spillway.format;

import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.apache.flink.annotation.Internal;



/** Records of one table in one key group. */
@Internal
public final class Block {
  static final int DELETES = 1;
  static final int COMPRESSED = 2;
  static final int FOOTER = 4;

  /** Flags, key group, table, stored length and length. */
  static final int HEADER_BYTES = 13;

  public final int keyGroup;
  public final Table table;

  /** Whether the records' keys are to be deleted. */
  public final boolean deletes;

  /** A batch of records. */
  public final byte[] records;

  Block(int keyGroup, Table table, boolean deletes, byte[] records) {
    this.keyGroup = keyGroup;
    this.table = table;
    this.deletes = deletes;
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
}
