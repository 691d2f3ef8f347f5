package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.bridge.StoreException;
import io.spillway.format.DataFile;
import io.spillway.format.DataFileReader;
import io.spillway.format.Handles;
import io.spillway.format.Manifest;
import io.spillway.format.RestoreStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.zip.CRC32C;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.BackendBuildingException;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;

/**
 * Changes bytes of a checkpoint, makes its checksums right again, and restores it. An input is a
 * run of edits. This is Jazzer's target, and {@link ForgeryTest} gives it random inputs.
 *
 * <p>Flink's header in the manifest stays as it is, because Flink parses that.
 */
public final class Forgery {
  /** The part, the offset in it (2), the kind of edit, and its operand. */
  static final int EDIT_BYTES = 5;

  private static final int BLOCK_HEADER_BYTES = 13;
  private static final int STORED_LENGTH_AT = 5;
  private static final int FLINK_HEADER_AT = 24;
  private static final int MANIFEST = 0;

  /** What the reader would throw if it trusted the file. */
  private static final List<Class<?>> SLIPS =
      List.of(
          Error.class,
          BufferUnderflowException.class,
          IndexOutOfBoundsException.class,
          NegativeArraySizeException.class,
          NoSuchElementException.class,
          NullPointerException.class,
          StoreException.class);

  /** One for each format. */
  private static List<Forgery> shared;

  /** The manifest, and then the data files. */
  private final List<byte[]> files = new ArrayList<>();

  private final List<String> names = new ArrayList<>(List.of("manifest"));
  private final List<Part> parts = new ArrayList<>();

  Forgery(int format) throws Exception {
    IncrementalRemoteKeyedStateHandle original =
        format == 1
            ? FormatOne.convert(ForgeryOriginal.write(), 2, Operator.STORAGE)
            : ForgeryOriginal.write();
    byte[] manifest = original.getMetaDataStateHandle().asBytesIfInMemory().orElseThrow();
    files.add(manifest);
    parts.add(new Part(MANIFEST, 0, FLINK_HEADER_AT));
    int afterHeader =
        FLINK_HEADER_AT + ByteBuffer.wrap(manifest).getInt(FLINK_HEADER_AT - Integer.BYTES);
    parts.add(new Part(MANIFEST, afterHeader, manifest.length - afterHeader));
    for (HandleAndLocalPath file : original.getSharedState()) {
      byte[] bytes = file.getHandle().asBytesIfInMemory().orElseThrow();
      for (int at = 0; at < bytes.length; at += parts.get(parts.size() - 1).length) {
        int storedLength = ByteBuffer.wrap(bytes).getInt(at + STORED_LENGTH_AT);
        parts.add(
            new Part(files.size(), at, BLOCK_HEADER_BYTES + storedLength + 2 * Integer.BYTES));
      }
      files.add(bytes);
      names.add(file.getLocalPath());
    }
  }

  public static void fuzzerTestOneInput(byte[] edits) throws Exception {
    shared = shared == null ? List.of(new Forgery(1), new Forgery(2)) : shared;
    shared.get(edits.length % EDIT_BYTES < 2 ? 1 : 0).restore(edits);
  }

  /** The first bytes of the original's blocks. */
  Set<Integer> blockKinds() {
    return parts.stream()
        .filter(part -> part.file != MANIFEST)
        .map(part -> files.get(part.file)[part.start] & 0xff)
        .collect(Collectors.toSet());
  }

  /** Returns the message with which the restore was refused, or null if it went through. */
  String restore(byte[] edits) throws Exception {
    List<KeyedStateHandle> forged = List.of(forge(edits));
    // Alone, a subtask sees every block. One of two relies on the footer.
    KeyGroupRange range = KeyGroupRange.of(0, edits.length % 2 == 0 ? 3 : 1);
    decodeInJava((IncrementalRemoteKeyedStateHandle) forged.get(0), range);
    Configuration config = Backends.spillway(Map.of());
    try (Subtask subtask = new Subtask(config, ForgeryOriginal.SHAPE, range, forged)) {
      CheckpointOptions options = CheckpointOptions.forCheckpointWithDefaultLocation();
      new PendingSnapshot(List.of(subtask.backend.snapshot(3, 3, Operator.STORAGE, options)))
          .write();
      return null;
    } catch (BackendBuildingException refusal) {
      for (Throwable cause = refusal; cause != null; cause = cause.getCause()) {
        if (SLIPS.stream().anyMatch(isKindOf(cause))) {
          throw refusal;
        }
      }
      assertThat(refusal).hasMessageContaining("checkpoint file");
      return refusal.getMessage();
    }
  }

  /** As the tool does, which has a decoder of its own. It may refuse, but must not slip. */
  private static void decodeInJava(IncrementalRemoteKeyedStateHandle chain, KeyGroupRange range)
      throws IOException {
    try {
      for (DataFile file :
          Manifest.read(chain.getMetaDataStateHandle().openInputStream(), "manifest").files) {
        var in = new RestoreStream(Handles.require(chain, file), new CloseableRegistry());
        DataFileReader reader = new DataFileReader(in, file, file.name());
        reader.select(reader.readFooter(), range.getStartKeyGroup(), range.getEndKeyGroup() + 1);
        while (reader.hasNext()) {
          reader.next().records();
        }
      }
    } catch (IOException refusal) {
      assertThat(refusal.getMessage()).containsAnyOf("checkpoint file", "position out of bounds");
    }
  }

  private static Predicate<Class<?>> isKindOf(Throwable failure) {
    return kind -> kind.isInstance(failure);
  }

  private KeyedStateHandle forge(byte[] edits) {
    List<byte[]> forged = files.stream().map(byte[]::clone).collect(Collectors.toList());
    for (ByteBuffer in = ByteBuffer.wrap(edits); in.remaining() >= EDIT_BYTES; ) {
      Part part = parts.get(Byte.toUnsignedInt(in.get()) % parts.size());
      // Most of a part's structure is at its start.
      int offset = in.getChar();
      int at = part.start + (offset % 2 == 0 ? offset / 2 % 48 : offset / 2) % part.length;
      edit(forged.get(part.file), at, part.start + part.length, in.get(), in.get());
    }
    byte[] manifest = forged.get(MANIFEST);
    CRC32C checksum = new CRC32C();
    checksum.update(manifest, 0, manifest.length - Integer.BYTES);
    ByteBuffer.wrap(manifest).putInt(manifest.length - Integer.BYTES, (int) checksum.getValue());
    parts.stream()
        .filter(part -> part.file != MANIFEST)
        .forEach(block -> seal(block, forged.get(block.file)));

    List<HandleAndLocalPath> handles = new ArrayList<>();
    for (int i = 0; i < forged.size(); i++) {
      handles.add(
          HandleAndLocalPath.of(
              new ByteStreamStateHandle(names.get(i), forged.get(i)), names.get(i)));
    }
    StreamStateHandle meta = handles.remove(MANIFEST).getHandle();
    return new IncrementalRemoteKeyedStateHandle(
        UUID.randomUUID(), KeyGroupRange.of(0, 3), 2, handles, List.of(), meta);
  }

  private static void edit(byte[] file, int at, int end, byte kind, byte operand) {
    switch (kind & 3) {
      case 0:
        file[at] = operand;
        break;
      case 1:
        file[at] ^= (byte) (1 << (operand & 7));
        break;
      case 2:
        file[at] += (byte) (operand >> 5);
        break;
      default:
        // Numbers at the ends of their range.
        Arrays.fill(file, at, Math.min(end, at + 1 + (operand & 7)), (byte) (operand >> 7));
        file[at] ^= (byte) ((operand & 8) << 4);
    }
  }

  private void seal(Part block, byte[] file) {
    int payload = block.start + BLOCK_HEADER_BYTES + Integer.BYTES;
    ByteBuffer bytes = ByteBuffer.wrap(file);
    UUID id = UUID.fromString(names.get(block.file).replace(".spillway", ""));
    CRC32C checksum = new CRC32C();
    checksum.update(
        ByteBuffer.allocate(3 * Long.BYTES)
            .putLong(id.getMostSignificantBits())
            .putLong(id.getLeastSignificantBits())
            .putLong(block.start)
            .array());
    checksum.update(file, block.start, BLOCK_HEADER_BYTES);
    bytes.putInt(payload - Integer.BYTES, (int) checksum.getValue());
    int storedLength = bytes.getInt(block.start + STORED_LENGTH_AT);
    if (storedLength >= 0 && storedLength <= file.length - payload - Integer.BYTES) {
      checksum.update(file, payload, storedLength);
      bytes.putInt(payload + storedLength, (int) checksum.getValue());
    }
  }

  /** A block, or a run of the manifest. */
  private static final class Part {
    final int file;
    final int start;
    final int length;

    Part(int file, int start, int length) {
      this.file = file;
      this.start = start;
      this.length = length;
    }
  }
}
