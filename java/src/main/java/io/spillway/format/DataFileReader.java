package io.spillway.format;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.SnappyStreamCompressionDecorator;
import org.jspecify.annotations.Nullable;

/**
 * Reads the blocks of a range of key groups: one read for the footer, and one run for the blocks.
 */
@Internal
public final class DataFileReader {
  private final FSDataInputStream in;
  private final DataFile file;
  private final String name;
  private final List<Table> tables = new ArrayList<>();
  private final byte[] header = new byte[Block.HEADER_BYTES];
  private long offset;
  private long end;

  /** {@code name} says in errors which file this is. The caller closes the stream. */
  public DataFileReader(FSDataInputStream in, DataFile file, String name, KeyGroupRange range)
      throws IOException {
    this.in = in;
    this.file = file;
    this.name = name;
    seek(file.footerOffset, file.length);
    DataInputDeserializer footer = new DataInputDeserializer(readBlock());
    for (int left = footer.readInt(); left > 0; left--) {
      tables.add(new Table(footer.readUTF(), Table.Role.of(footer.readByte())));
    }
    long first = file.footerOffset;
    long last = file.footerOffset;
    while (footer.available() > 0) {
      int keyGroup = footer.readUnsignedShort();
      long start = footer.readLong();
      first = keyGroup >= range.getStartKeyGroup() ? Math.min(first, start) : first;
      last = keyGroup > range.getEndKeyGroup() ? Math.min(last, start) : last;
    }
    seek(first, last);
  }

  /** Null at the end of the range. */
  public @Nullable Block next() throws IOException {
    if (offset == end) {
      return null;
    }
    byte[] records = readBlock();
    ByteBuffer fields = ByteBuffer.wrap(header);
    Block.Kind kind = Block.Kind.of(fields.get() & (Block.COMPRESSED - 1));
    return new Block(fields.getChar(), tables.get(fields.getChar()), kind, records);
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

  private byte[] readBlock() throws IOException {
    if (in.readNBytes(header, 0, header.length) < header.length) {
      throw cutShort();
    }
    ByteBuffer fields = ByteBuffer.wrap(header);
    int storedLength = fields.getInt(Block.HEADER_BYTES - 2 * Integer.BYTES);
    // A damaged length must not reach an allocation.
    verify(new byte[0]);
    byte[] stored = readFully(storedLength);
    verify(stored);
    offset += (long) Block.FRAME_BYTES + storedLength;
    if ((header[0] & Block.COMPRESSED) == 0) {
      return stored;
    }
    byte[] records = new byte[fields.getInt(Block.HEADER_BYTES - Integer.BYTES)];
    try (InputStream snappy =
        SnappyStreamCompressionDecorator.INSTANCE.decorateWithCompression(
            new ByteArrayInputStream(stored))) {
      new DataInputStream(snappy).readFully(records);
    }
    return records;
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

  private FormatException cutShort() {
    return FormatException.damaged(
        name, "it is shorter than the " + file.length + " bytes that were written");
  }
}
