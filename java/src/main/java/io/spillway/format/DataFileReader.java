package io.spillway.format;

import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FSDataInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a data file's footer, or the blocks of a run of its key groups. The caller closes the
 * stream.
 */
@Internal
public final class DataFileReader {
  private static final int CODE_MASK = Block.LZ4 - 1;

  private static final int MAX_ROOM_BYTES = 480 << 10;

  private final FSDataInputStream in;
  private final DataFile file;
  private final String name;
  private final byte[] header = new byte[Block.HEADER_BYTES];

  /** Each block of the usual size is read into this. */
  private byte[] room = {};

  private long offset;
  private long end;
  private int fromGroup;
  private int toGroup;
  private @Nullable Footer footer;
  private boolean headerIsAhead;

  /** {@code name} says in errors which file this is. */
  public DataFileReader(FSDataInputStream in, DataFile file, String name) {
    this.in = in;
    this.file = file;
    this.name = name;
  }

  public Footer readFooter() throws IOException {
    seek(file.footerOffset, file.length);
    Payload payload = readPayload();
    require(
        code() == Block.FOOTER_CODE || code() == Block.PLAIN_FOOTER_CODE, "its footer is missing");
    return new Footer(payload.decompress(), code() == Block.FOOTER_CODE, file, name);
  }

  /** Turns to the key groups from the first to before the second. */
  public void select(Footer own, int newFromGroup, int newToGroup) throws IOException {
    footer = own;
    fromGroup = newFromGroup;
    toGroup = newToGroup;
    seek(own.offsetOf(fromGroup), own.offsetOf(toGroup));
  }

  public boolean hasNext() {
    return offset < end;
  }

  /** The size of the next block's payload, which stays unread. */
  public int peekLength() throws IOException {
    readHeader();
    return Math.max(storedLength(), plainLength());
  }

  /** It holds until the next call. */
  public Block next() throws IOException {
    Payload payload = readPayload();
    ByteBuffer fields = ByteBuffer.wrap(header).position(1);
    Block.Kind kind = Block.Kind.of(code());
    int keyGroup = fields.getChar();
    int table = fields.getChar();
    boolean isTagged = (header[0] & Block.TAGGED) != 0;
    Footer own = requireNonNull(footer);
    if (kind == null
        || keyGroup < fromGroup
        || keyGroup >= toGroup
        || table >= own.tables.size()
        || (isTagged && kind != Block.Kind.WRITES)) {
      throw payload.nonsense();
    }
    return new Block(
        keyGroup, own.tables.get(table), kind, isTagged, payload, own.dictionaries.get(table));
  }

  private int code() {
    return header[0] & CODE_MASK;
  }

  private int storedLength() {
    return ByteBuffer.wrap(header).getInt(Block.HEADER_BYTES - 2 * Integer.BYTES);
  }

  private int plainLength() {
    return ByteBuffer.wrap(header).getInt(Block.HEADER_BYTES - Integer.BYTES);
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
      verify(room, 0);
      headerIsAhead = true;
    }
  }

  private Payload readPayload() throws IOException {
    readHeader();
    headerIsAhead = false;
    int storedLength = storedLength();
    long start = offset;
    require(
        storedLength >= 0 && storedLength <= end - offset - Block.FRAME_BYTES,
        "a block is longer than its place");
    // Until the footer has been found, nothing shows that the file is as long as it is said to be.
    byte[] stored =
        end == file.length
            ? in.readNBytes(storedLength)
            : readFully(roomFor(storedLength), storedLength);
    if (stored.length < storedLength) {
      throw cutShort();
    }
    verify(stored, storedLength);
    offset += (long) Block.FRAME_BYTES + storedLength;
    if ((header[0] & Block.SNAPPY) != 0) {
      byte[] plain =
          SnappyFrames.decompress(Arrays.copyOf(stored, storedLength), plainLength(), name);
      return new Payload(plain, plain.length, -1, name, start);
    } else if ((header[0] & Block.LZ4) == 0) {
      return new Payload(stored, storedLength, -1, name, start);
    }
    require(
        plainLength() >= 0 && plainLength() / Lz4.MAX_RATIO <= storedLength,
        "a compressed block does not have the length it states");
    return new Payload(stored, storedLength, plainLength(), name, start);
  }

  private void verify(byte[] stored, int length) throws IOException {
    if (ByteBuffer.wrap(readFully(new byte[Integer.BYTES], Integer.BYTES)).getInt()
        != Block.checksum(file.id, offset, header, stored, length)) {
      throw FormatException.damaged(
          name, "a checksum of the block at byte " + offset + " does not match");
    }
  }

  private byte[] roomFor(int length) {
    if (length > room.length && length <= MAX_ROOM_BYTES) {
      room = new byte[Math.min(MAX_ROOM_BYTES, length + length / 2)];
    }
    return length <= room.length ? room : new byte[length];
  }

  private byte[] readFully(byte[] bytes, int length) throws IOException {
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
