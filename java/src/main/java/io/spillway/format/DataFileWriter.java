package io.spillway.format;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.SnappyStreamCompressionDecorator;
import org.jspecify.annotations.Nullable;

/**
 * Writes a data file: blocks in the order of their key groups, then a footer that says where each
 * group starts.
 */
@Internal
public final class DataFileWriter {
  static final int BLOCK_BYTES = 192 << 10;

  /** Smaller blocks would gain nothing. */
  private static final int MIN_COMPRESSED_BYTES = 512;

  private final OutputStream out;
  private final UUID id;
  private final List<Table> tables;
  private final boolean compresses;
  private final DataOutputSerializer index = new DataOutputSerializer(256);
  private final DataOutputSerializer records = new DataOutputSerializer(256);
  private int keyGroup = -1;
  private int table;
  private Block.Kind kind = Block.Kind.WRITES;
  private int indexedGroup = -1;
  private long offset;
  private long recordBytes;

  public DataFileWriter(OutputStream out, UUID id, List<Table> tables, boolean compresses) {
    this.out = out;
    this.id = id;
    this.tables = tables;
    this.compresses = compresses;
  }

  /**
   * The place to which to add whole records of a table, until the next call. Key groups must not
   * fall.
   */
  public DataOutputSerializer records(int newKeyGroup, int newTable, Block.Kind newKind)
      throws IOException {
    if (newKeyGroup != keyGroup
        || newTable != table
        || newKind != kind
        || records.length() >= BLOCK_BYTES) {
      flush();
      keyGroup = newKeyGroup;
      table = newTable;
      kind = newKind;
    }
    return records;
  }

  /** Null if there were no records, and so nothing was written. */
  public @Nullable DataFile finish() throws IOException {
    flush();
    if (offset == 0) {
      return null;
    }
    records.writeInt(tables.size());
    for (Table each : tables) {
      records.writeUTF(each.name);
      records.writeByte(each.role.code);
    }
    records.write(index.getSharedBuffer(), 0, index.length());
    long footerOffset = offset;
    keyGroup = 0;
    table = 0;
    writeBlock(Block.FOOTER_CODE);
    return new DataFile(id, offset, footerOffset, recordBytes);
  }

  private void flush() throws IOException {
    if (records.length() == 0) {
      return;
    }
    if (indexedGroup != keyGroup) {
      indexedGroup = keyGroup;
      index.writeShort(keyGroup);
      index.writeLong(offset);
    }
    recordBytes += records.length();
    writeBlock(kind.code);
  }

  private void writeBlock(int code) throws IOException {
    int flags = code;
    byte[] stored = records.getSharedBuffer();
    int storedLength = records.length();
    if (compresses && storedLength >= MIN_COMPRESSED_BYTES) {
      ByteArrayOutputStream compressed = new ByteArrayOutputStream(storedLength / 2);
      try (OutputStream snappy =
          SnappyStreamCompressionDecorator.INSTANCE.decorateWithCompression(compressed)) {
        snappy.write(stored, 0, storedLength);
      }
      if (compressed.size() < storedLength) {
        flags |= Block.COMPRESSED;
        stored = compressed.toByteArray();
        storedLength = stored.length;
      }
    }
    byte[] header =
        ByteBuffer.allocate(Block.HEADER_BYTES)
            .put((byte) flags)
            .putChar((char) keyGroup)
            .putChar((char) table)
            .putInt(storedLength)
            .putInt(records.length())
            .array();
    out.write(header);
    writeChecksum(header, stored, 0);
    out.write(stored, 0, storedLength);
    writeChecksum(header, stored, storedLength);
    offset += (long) Block.FRAME_BYTES + storedLength;
    records.clear();
  }

  private void writeChecksum(byte[] header, byte[] stored, int length) throws IOException {
    out.write(
        ByteBuffer.allocate(Integer.BYTES)
            .putInt(Block.checksum(id, offset, header, stored, length))
            .array());
  }
}
