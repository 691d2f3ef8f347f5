package io.spillway.format;

import io.spillway.codec.RecordBatch;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Writes a data file: blocks in the order of their key groups, then a footer with the dictionaries
 * that their values name, and where each group starts.
 */
@Internal
public final class DataFileWriter {
  static final int BLOCK_BYTES = 192 << 10;

  /** The tool has a block's values on its heap at once. */
  private static final int PLAIN_BLOCK_BYTES = 1 << 20;

  /** Smaller blocks would gain nothing, and larger ones would take too much memory. */
  private static final int MIN_COMPRESSED_BYTES = 512;

  private static final int MAX_COMPRESSED_BYTES = 8 << 20;

  /** After a block that did not shrink, so much of its table is written without trying. */
  private static final int REST_BYTES = 16 * BLOCK_BYTES;

  private final OutputStream out;
  private final UUID id;
  private final List<Table> tables;
  private final Codecs codecs;
  private final DataOutputSerializer index = new DataOutputSerializer(256);
  private final DataOutputSerializer records = new DataOutputSerializer(256);

  /** By table. */
  private final BitSet[] namedDictionaries;

  private final long[] restBytes;

  private int keyGroup = -1;
  private int table;
  private Block.Kind kind = Block.Kind.WRITES;
  private int indexedGroup = -1;
  private long offset;
  private long recordBytes;
  private long plainBytes;
  private long plainBytesAtFlush;

  public DataFileWriter(OutputStream out, UUID id, List<Table> tables, Codecs codecs) {
    this.out = out;
    this.id = id;
    this.tables = tables;
    this.codecs = codecs;
    namedDictionaries = Stream.generate(BitSet::new).limit(tables.size()).toArray(BitSet[]::new);
    restBytes = new long[tables.size()];
  }

  /** Adds a batch of a table's records. Writes have tagged values. Key groups must not fall. */
  public void add(int newKeyGroup, int newTable, Block.Kind newKind, byte[] batch)
      throws IOException {
    if (batch.length == 0) {
      return;
    } else if (newKeyGroup != keyGroup
        || newTable != table
        || newKind != kind
        || records.length() >= BLOCK_BYTES
        || plainBytes - plainBytesAtFlush >= PLAIN_BLOCK_BYTES) {
      flush();
      keyGroup = newKeyGroup;
      table = newTable;
      kind = newKind;
    }
    records.write(batch);
    plainBytes += batch.length;
    if (kind == Block.Kind.WRITES) {
      noteTags(batch);
    }
  }

  public boolean isEmpty() {
    return plainBytes == 0;
  }

  /** The file has every record of the slices from the first to before the second. */
  public DataFile finish(int rewrittenFrom, int rewrittenTo) throws IOException {
    flush();
    records.writeInt(tables.size());
    for (int each = 0; each < tables.size(); each++) {
      records.writeUTF(tables.get(each).name);
      records.writeByte(tables.get(each).role.code);
      records.writeByte(namedDictionaries[each].cardinality());
      for (int number : namedDictionaries[each].stream().toArray()) {
        byte[] dictionary = codecs.dictionary(each, number);
        records.writeByte(number);
        records.writeShort(dictionary.length);
        records.write(dictionary);
      }
    }
    records.write(index.getSharedBuffer(), 0, index.length());
    long footerOffset = offset;
    keyGroup = 0;
    table = 0;
    writeBlock(Block.FOOTER_CODE, compress());
    return new DataFile(
        id, offset, footerOffset, recordBytes, plainBytes, rewrittenFrom, rewrittenTo, false);
  }

  private void noteTags(byte[] batch) {
    for (RecordBatch record = new RecordBatch(batch); record.next(); ) {
      int start = record.valueStart();
      int length = record.valueLength();
      if (batch[start] == TaggedValue.PLAIN) {
        plainBytes--;
      } else {
        namedDictionaries[table].set(batch[start] & 0xff);
        plainBytes += TaggedValue.plainLength(batch, start, start + length) - length;
      }
    }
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
    plainBytesAtFlush = plainBytes;
    byte[] compressed = null;
    restBytes[table] -= records.length();
    if (restBytes[table] < 0) {
      compressed = compress();
      restBytes[table] = compressed == null && records.length() > BLOCK_BYTES / 4 ? REST_BYTES : 0;
    }
    writeBlock(kind == Block.Kind.WRITES ? kind.code | Block.TAGGED : kind.code, compressed);
  }

  private byte @Nullable [] compress() {
    return records.length() >= MIN_COMPRESSED_BYTES && records.length() <= MAX_COMPRESSED_BYTES
        ? codecs.compress(records)
        : null;
  }

  private void writeBlock(int code, byte @Nullable [] compressed) throws IOException {
    int flags = compressed == null ? code : code | Block.LZ4;
    byte[] stored = compressed == null ? records.getSharedBuffer() : compressed;
    int storedLength = compressed == null ? records.length() : compressed.length;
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

  /** What the native library does for a writer. */
  public interface Codecs {
    /** A block in LZ4's format, or null if it is to stay as it is. */
    byte @Nullable [] compress(DataOutputSerializer block);

    /** The dictionary that a value of the table at this position names. */
    byte[] dictionary(int table, int number);
  }
}
