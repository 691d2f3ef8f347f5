package io.spillway.conformance;

import io.spillway.bridge.Selection;
import io.spillway.format.Block;
import io.spillway.format.DataFile;
import io.spillway.format.DataFileReader;
import io.spillway.format.Handles;
import io.spillway.format.Manifest;
import io.spillway.format.StoredState;
import io.spillway.format.Table;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CheckpointStateOutputStream;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnappyStreamCompressionDecorator;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * Rewrites a chain in format 1, by docs/checkpoint-format.md: one file for each of its checkpoints.
 */
final class FormatOne {
  private static final int SNAPPY = 0x80;
  private static final int FOOTER = 3;
  private static final List<Block.Kind> KINDS =
      List.of(Block.Kind.WRITES, Block.Kind.DELETES, Block.Kind.DROPS);
  private static final List<Table.Role> ROLES =
      List.of(Table.Role.ENTRIES, Table.Role.PARTS, Table.Role.TIMERS);
  private static final List<StoredState.Kind> STATES =
      List.of(
          StoredState.Kind.VALUE,
          StoredState.Kind.LIST,
          StoredState.Kind.MAP,
          StoredState.Kind.TIMERS);

  private final UUID id = UUID.randomUUID();
  private final DataOutputSerializer file = new DataOutputSerializer(1024);
  private final Map<Integer, Long> starts = new TreeMap<>();
  private final List<Table> tables = new ArrayList<>();
  private long recordBytes;

  private FormatOne() {}

  /** Whether its first checkpoint has written everything. */
  static boolean canHold(KeyedStateHandle handle) throws IOException {
    long slices = 0;
    for (DataFile file : manifestOf(handle).files) {
      slices += file.rewrittenTo - file.rewrittenFrom;
      if (file.isLast) {
        break;
      }
    }
    return slices
        >= (long) handle.getKeyGroupRange().getNumberOfKeyGroups() * Selection.SLICES_PER_GROUP;
  }

  static IncrementalRemoteKeyedStateHandle convert(
      KeyedStateHandle handle, long checkpointId, CheckpointStreamFactory streams)
      throws IOException {
    var chain = (IncrementalRemoteKeyedStateHandle) handle;
    Manifest manifest = manifestOf(chain);
    List<HandleAndLocalPath> files = new ArrayList<>();
    DataOutputSerializer entries = new DataOutputSerializer(256);
    FormatOne writer = new FormatOne();
    for (DataFile file : manifest.files) {
      writer.copy(Handles.require(chain, file), file, chain.getKeyGroupRange());
      if (file.isLast) {
        byte[] bytes = writer.finish(entries);
        files.add(
            HandleAndLocalPath.of(
                store(bytes, streams, CheckpointedStateScope.SHARED), DataFile.nameOf(writer.id)));
        writer = new FormatOne();
      }
    }
    DataOutputSerializer body = new DataOutputSerializer(256);
    body.writeLong(manifest.nextCollectionId);
    body.writeInt(manifest.flinkHeader.length);
    body.write(manifest.flinkHeader);
    body.writeInt(files.size());
    body.write(entries.getCopyOfBuffer());
    for (StoredState state : manifest.states) {
      body.writeUTF(state.name);
      body.writeByte(STATES.indexOf(state.kind));
    }
    ByteBuffer whole = ByteBuffer.allocate(4 * Integer.BYTES + body.length());
    whole
        .put("SPWY".getBytes(StandardCharsets.US_ASCII))
        .putInt(1)
        .putInt(body.length())
        .put(body.getCopyOfBuffer());
    CRC32C checksum = new CRC32C();
    checksum.update(whole.array(), 0, whole.position());
    whole.putInt((int) checksum.getValue());
    return new IncrementalRemoteKeyedStateHandle(
        chain.getBackendIdentifier(),
        chain.getKeyGroupRange(),
        checkpointId,
        files,
        List.of(),
        store(whole.array(), streams, CheckpointedStateScope.EXCLUSIVE));
  }

  private static Manifest manifestOf(KeyedStateHandle handle) throws IOException {
    try (InputStream in =
        ((IncrementalKeyedStateHandle) handle).getMetaDataStateHandle().openInputStream()) {
      return Manifest.read(in, "manifest");
    }
  }

  private static StreamStateHandle store(
      byte[] bytes, CheckpointStreamFactory streams, CheckpointedStateScope scope)
      throws IOException {
    try (CheckpointStateOutputStream out = streams.createCheckpointStateOutputStream(scope)) {
      out.write(bytes);
      return out.closeAndGetHandle();
    }
  }

  private void copy(StreamStateHandle handle, DataFile source, KeyGroupRange range)
      throws IOException {
    try (FSDataInputStream in = handle.openInputStream()) {
      DataFileReader reader = new DataFileReader(in, source, source.name());
      reader.select(reader.readFooter(), range.getStartKeyGroup(), range.getEndKeyGroup() + 1);
      while (reader.hasNext()) {
        Block block = reader.next();
        if (!tables.contains(block.table)) {
          tables.add(block.table);
        }
        starts.putIfAbsent(block.keyGroup, (long) file.length());
        byte[] records = block.records();
        recordBytes += records.length;
        writeBlock(KINDS.indexOf(block.kind), block.keyGroup, tables.indexOf(block.table), records);
      }
    }
  }

  /** Adds the file to the manifest's entries, and returns its bytes. */
  private byte[] finish(DataOutputSerializer entries) throws IOException {
    DataOutputSerializer footer = new DataOutputSerializer(256);
    footer.writeInt(tables.size());
    for (Table table : tables) {
      footer.writeUTF(table.name);
      footer.writeByte(ROLES.indexOf(table.role));
    }
    for (Map.Entry<Integer, Long> start : starts.entrySet()) {
      footer.writeShort(start.getKey());
      footer.writeLong(start.getValue());
    }
    long footerOffset = file.length();
    writeBlock(FOOTER, 0, 0, footer.getCopyOfBuffer());
    for (long field :
        new long[] {
          id.getMostSignificantBits(),
          id.getLeastSignificantBits(),
          file.length(),
          footerOffset,
          recordBytes
        }) {
      entries.writeLong(field);
    }
    return file.getCopyOfBuffer();
  }

  private void writeBlock(int kind, int keyGroup, int table, byte[] plain) throws IOException {
    ByteArrayOutputStream snappy = new ByteArrayOutputStream();
    try (OutputStream out =
        SnappyStreamCompressionDecorator.INSTANCE.decorateWithCompression(snappy)) {
      out.write(plain);
    }
    boolean shrinks = plain.length >= 512 && snappy.size() < plain.length;
    byte[] payload = shrinks ? snappy.toByteArray() : plain;
    CRC32C checksum = new CRC32C();
    checksum.update(
        ByteBuffer.allocate(3 * Long.BYTES)
            .putLong(id.getMostSignificantBits())
            .putLong(id.getLeastSignificantBits())
            .putLong(file.length())
            .array());
    byte[] header =
        ByteBuffer.allocate(13)
            .put((byte) (shrinks ? kind | SNAPPY : kind))
            .putChar((char) keyGroup)
            .putChar((char) table)
            .putInt(payload.length)
            .putInt(plain.length)
            .array();
    for (byte[] part : List.of(header, payload)) {
      checksum.update(part);
      file.write(part);
      file.writeInt((int) checksum.getValue());
    }
  }
}
