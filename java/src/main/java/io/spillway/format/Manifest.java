package io.spillway.format;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * The file that describes one subtask's checkpoint. {@code docs/checkpoint-format.md} has its
 * layout.
 */
@Internal
public final class Manifest {
  /** "SPWY". RocksDB and ForSt start their own with a small number. */
  private static final int MAGIC = 0x5350_5759;

  private static final int VERSION = 2;
  private static final int HEADER_BYTES = 3 * Integer.BYTES;
  private static final int HIGHEST_FLINK_VERSION = 255;

  /** No split collection has this number or a higher one. */
  public final long nextCollectionId;

  /** The serializers and the states, as Flink's canonical format has them at its start. */
  public final byte[] flinkHeader;

  /** In the order in which they apply. */
  public final List<DataFile> files;

  /** In the order of Flink's header. */
  public final List<StoredState> states;

  public Manifest(
      long nextCollectionId, byte[] flinkHeader, List<DataFile> files, List<StoredState> states) {
    this.nextCollectionId = nextCollectionId;
    this.flinkHeader = flinkHeader;
    this.files = files;
    this.states = states;
  }

  /** Whether a meta stream that starts with this number is one of RocksDB or ForSt. */
  public static boolean isForeign(int start) {
    return start > 0 && start <= HIGHEST_FLINK_VERSION;
  }

  /** {@code name} says in errors which file this is. */
  public static Manifest read(InputStream in, String name) throws IOException {
    byte[] header = in.readNBytes(HEADER_BYTES);
    if (header.length < HEADER_BYTES) {
      throw FormatException.damaged(name, "it is cut short");
    }
    ByteBuffer numbers = ByteBuffer.wrap(header);
    if (numbers.getInt() != MAGIC) {
      throw FormatException.damaged(name, "it does not start as Spillway's do");
    }
    int version = numbers.getInt();
    byte[] body = in.readNBytes(Math.max(0, numbers.getInt()));
    byte[] checksum = in.readNBytes(Integer.BYTES);
    if (checksum.length < Integer.BYTES) {
      throw FormatException.damaged(name, "it is cut short");
    } else if (ByteBuffer.wrap(checksum).getInt() != checksum(header, body)) {
      throw FormatException.damaged(name, "its checksum does not match");
    } else if (version < 1 || version > VERSION) {
      throw new FormatException(
          "The checkpoint file "
              + name
              + " has version "
              + version
              + " of Spillway's format, and this Spillway reads versions 1 to "
              + VERSION
              + ". Use the Spillway that wrote it or a later one. To go back to this one, take a"
              + " canonical savepoint with that.");
    }
    return parse(ByteBuffer.wrap(body), version, name);
  }

  public byte[] toBytes() throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(flinkHeader.length + 256);
    out.writeLong(nextCollectionId);
    out.writeInt(flinkHeader.length);
    out.write(flinkHeader);
    out.writeInt(files.size());
    for (DataFile file : files) {
      out.writeLong(file.id.getMostSignificantBits());
      out.writeLong(file.id.getLeastSignificantBits());
      out.writeLong(file.length);
      out.writeLong(file.footerOffset);
      out.writeLong(file.recordBytes);
      out.writeLong(file.plainBytes);
      out.writeInt(file.rewrittenFrom);
      out.writeInt(file.rewrittenTo);
      out.writeBoolean(file.isLast);
    }
    for (StoredState state : states) {
      out.writeUTF(state.name);
      out.writeByte(state.kind.code);
    }
    byte[] body = out.getCopyOfBuffer();
    byte[] header =
        ByteBuffer.allocate(HEADER_BYTES).putInt(MAGIC).putInt(VERSION).putInt(body.length).array();
    return ByteBuffer.allocate(HEADER_BYTES + body.length + Integer.BYTES)
        .put(header)
        .put(body)
        .putInt(checksum(header, body))
        .array();
  }

  private static Manifest parse(ByteBuffer body, int version, String name) throws FormatException {
    require(body.remaining() >= Long.BYTES + 2 * Integer.BYTES, name);
    long nextCollectionId = body.getLong();
    int headerLength = body.getInt();
    require(headerLength >= 0 && headerLength <= body.remaining() - Integer.BYTES, name);
    byte[] flinkHeader = new byte[headerLength];
    body.get(flinkHeader);
    int fileCount = body.getInt();
    int fileBytes = version == 1 ? 5 * Long.BYTES : 7 * Long.BYTES + 1;
    require(fileCount >= 0 && fileCount <= body.remaining() / fileBytes, name);
    List<DataFile> files = new ArrayList<>();
    while (files.size() < fileCount) {
      DataFile file = parseFile(body, version, files.isEmpty());
      require(file.footerOffset >= 0 && file.footerOffset < file.length, name);
      require(file.recordBytes >= 0 && file.recordBytes / Lz4.MAX_RATIO <= file.length, name);
      require(
          file.plainBytes >= 0 && file.rewrittenFrom >= 0 && file.rewrittenFrom <= file.rewrittenTo,
          name);
      files.add(file);
    }
    return new Manifest(nextCollectionId, flinkHeader, files, parseStates(body, name));
  }

  /** In format 1 each checkpoint wrote one file, and a chain's first had everything. */
  private static DataFile parseFile(ByteBuffer body, int version, boolean isFirst) {
    UUID id = new UUID(body.getLong(), body.getLong());
    long length = body.getLong();
    long footerOffset = body.getLong();
    long recordBytes = body.getLong();
    return version == 1
        ? new DataFile(
            id,
            length,
            footerOffset,
            recordBytes,
            recordBytes,
            0,
            isFirst ? Integer.MAX_VALUE : 0,
            true)
        : new DataFile(
            id,
            length,
            footerOffset,
            recordBytes,
            body.getLong(),
            body.getInt(),
            body.getInt(),
            body.get() != 0);
  }

  private static List<StoredState> parseStates(ByteBuffer rest, String name)
      throws FormatException {
    DataInputDeserializer in = new DataInputDeserializer(rest);
    List<StoredState> states = new ArrayList<>();
    while (in.available() > 0) {
      String state;
      StoredState.Kind kind;
      try {
        state = in.readUTF();
        kind = StoredState.Kind.of(in.readByte());
      } catch (IOException e) {
        throw FormatException.damaged(name, "its list of states makes no sense");
      }
      if (kind == null) {
        throw FormatException.damaged(name, "it has a state of an unknown kind");
      }
      states.add(new StoredState(state, kind));
    }
    return states;
  }

  private static void require(boolean consistent, String name) throws FormatException {
    if (!consistent) {
      throw FormatException.damaged(name, "its lengths contradict each other");
    }
  }

  private static int checksum(byte[] header, byte[] body) {
    CRC32C checksum = new CRC32C();
    checksum.update(header);
    checksum.update(body);
    return (int) checksum.getValue();
  }
}
