package io.spillway.format;

import io.spillway.codec.RecordBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** Records of one table in one key group. */
@Internal
public final class Block {
  /** These are added to the code of a block's kind. Only format 1 was written with Snappy. */
  static final int SNAPPY = 0x80;

  static final int TAGGED = 0x40;
  static final int LZ4 = 0x20;

  /** The codes of a footer without dictionaries, as format 1 has it, and of one with them. */
  static final int PLAIN_FOOTER_CODE = 3;

  static final int FOOTER_CODE = 4;

  /** Kind, key group, table, stored length and length. */
  static final int HEADER_BYTES = 13;

  /** Those, and the checksums of the header and of the whole block. */
  static final int FRAME_BYTES = HEADER_BYTES + 2 * Integer.BYTES;

  public final int keyGroup;
  public final Table table;

  public final Kind kind;

  /** Whether its values are {@linkplain TaggedValue tagged}. */
  public final boolean isTagged;

  public final Payload payload;

  /** Those of its table in this file, by number. */
  public final Map<Integer, byte[]> dictionaries;

  Block(
      int keyGroup,
      Table table,
      Kind kind,
      boolean isTagged,
      Payload payload,
      Map<Integer, byte[]> dictionaries) {
    this.keyGroup = keyGroup;
    this.table = table;
    this.kind = kind;
    this.isTagged = isTagged;
    this.payload = payload;
    this.dictionaries = dictionaries;
  }

  /** Its batch of records, with plain values. */
  public byte[] records() throws IOException {
    byte[] stored = payload.decompress();
    if (!RecordBatch.isWellFormed(stored)) {
      throw payload.nonsense();
    } else if (!isTagged) {
      return stored;
    }
    DataOutputSerializer plain = new DataOutputSerializer(stored.length + 1);
    for (RecordBatch record = new RecordBatch(stored); record.next(); ) {
      int start = record.valueStart();
      byte[] value = TaggedValue.decode(stored, start, start + record.valueLength(), dictionaries);
      if (value == null) {
        throw payload.nonsense();
      }
      RecordBatch.writeField(plain, stored, record.keyStart(), record.keyLength());
      RecordBatch.writeField(plain, value, 0, value.length);
    }
    return plain.getCopyOfBuffer();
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
