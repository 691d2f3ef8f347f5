package io.spillway.format;

import io.spillway.codec.RecordBatch;
import java.io.EOFException;
import java.io.IOException;
import java.io.UTFDataFormatException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.jspecify.annotations.Nullable;

/**
 * Reads the blocks of a range of key groups: one read for the footer, and one run for the blocks.
 */
@Internal
public final class DataFileReader {
  private final FSDataInputStream in;
  private final DataFile file;
  private final String name;
  private final KeyGroupRange range;
  private final List<Table> tables = new ArrayList<>();
  private final byte[] header = new byte[Block.HEADER_BYTES];
  private long offset;
  private long end;
  private int groupsInRange;
  private boolean headerIsAhead;

  /** {@code name} says in errors which file this is. The caller closes the stream. */
  public DataFileReader(FSDataInputStream in, DataFile file, String name, KeyGroupRange range)
      throws IOException {
    this.in = in;
    this.file = file;
    this.name = name;
    this.range = range;
    seek(file.footerOffset, file.length);
    DataInputDeserializer footer = new DataInputDeserializer(readBlock());
    require(code() == Block.FOOTER_CODE, "its footer is missing");
    try {
      readFooter(footer);
    } catch (EOFException | UTFDataFormatException e) {
      throw FormatException.damaged(name, "its footer makes no sense");
    }
  }

  /** The size in the file of the blocks that are left. */
  public long storedBytes() {
    return end - offset;
  }

  /** The least that the records of the range take, if the file is a full one and unread. */
  public long leastRecordBytes() {
    long mostBlocks =
        (long) groupsInRange * tables.size() + file.recordBytes / DataFileWriter.BLOCK_BYTES;
    return Math.max(0, storedBytes() - mostBlocks * Block.FRAME_BYTES);
  }

  /** The key group of the next block, whose payload stays unread. There must be one. */
  public int peekKeyGroup() throws IOException {
    readHeader();
    return ByteBuffer.wrap(header).getChar(1);
  }

  /** Null at the end of the range. */
  public @Nullable Block next() throws IOException {
    if (offset == end) {
      return null;
    }
    long start = offset;
    byte[] records = readBlock();
    ByteBuffer fields = ByteBuffer.wrap(header).position(1);
    Block.Kind kind = Block.Kind.of(code());
    int keyGroup = fields.getChar();
    int table = fields.getChar();
    if (kind == null
        || !range.contains(keyGroup)
        || table >= tables.size()
        || !RecordBatch.isWellFormed(records)) {
      throw FormatException.damaged(name, "the block at byte " + start + " makes no sense");
    }
    return new Block(keyGroup, tables.get(table), kind, records);
  }

  private void readFooter(DataInputDeserializer footer) throws IOException {
    for (int left = footer.readInt(); left > 0; left--) {
      String table = footer.readUTF();
      Table.Role role = Table.Role.of(footer.readByte());
      if (role == null) {
        throw FormatException.damaged(name, "its footer has a table of an unknown role");
      }
      tables.add(new Table(table, role));
    }
    long first = file.footerOffset;
    long last = file.footerOffset;
    while (footer.available() > 0) {
      int keyGroup = footer.readUnsignedShort();
      long start = footer.readLong();
      first = keyGroup >= range.getStartKeyGroup() ? Math.min(first, start) : first;
      last = keyGroup > range.getEndKeyGroup() ? Math.min(last, start) : last;
      groupsInRange += range.contains(keyGroup) ? 1 : 0;
    }
    require(first >= 0, "its footer points before its start");
    seek(first, last);
  }

  private int code() {
    return header[0] & (Block.COMPRESSED - 1);
  }

  private void seek(long start, long newEnd) throws IOException {
    offset = start;
    end = newEnd;
    try {
      in.seek(start);
    } catch (EOFException e) {
      throw cutShort();
    }
  }

  /** It is verified at once, because a damaged length must not reach an allocation. */
  private void readHeader() throws IOException {
    if (!headerIsAhead) {
      if (in.readNBytes(header, 0, header.length) < header.length) {
        throw cutShort();
      }
      verify(new byte[0]);
      headerIsAhead = true;
    }
  }

  private byte[] readBlock() throws IOException {
    readHeader();
    headerIsAhead = false;
    ByteBuffer fields = ByteBuffer.wrap(header);
    int storedLength = fields.getInt(Block.HEADER_BYTES - 2 * Integer.BYTES);
    require(
        storedLength >= 0 && storedLength <= end - offset - Block.FRAME_BYTES,
        "a block is longer than its place");
    // Until the footer has been found, nothing shows that the file is as long as it is said to be.
    byte[] stored = end == file.length ? in.readNBytes(storedLength) : readFully(storedLength);
    verify(stored);
    offset += (long) Block.FRAME_BYTES + storedLength;
    return (header[0] & Block.COMPRESSED) == 0
        ? stored
        : SnappyFrames.decompress(stored, fields.getInt(Block.HEADER_BYTES - Integer.BYTES), name);
  }

  private void verify(byte[] stored) throws IOException {
    if (ByteBuffer.wrap(readFully(Integer.BYTES)).getInt()
        != Block.checksum(file.id, offset, header, stored, stored.length)) {
      throw FormatException.damaged(
          name, "a checksum of the block at byte " + offset + " does not match");
    }
  }

  private byte[] readFully(int length) throws IOException {
    byte[] bytes = new byte[length];
    if (in.readNBytes(bytes, 0, length) < length) {
      throw cutShort();
    }
    return bytes;
  }

  private void require(boolean consistent, String symptom) throws FormatException {
    if (!consistent) {
      throw FormatException.damaged(name, symptom);
    }
  }

  private FormatException cutShort() {
    return FormatException.cutShort(name, file.length);
  }
}
