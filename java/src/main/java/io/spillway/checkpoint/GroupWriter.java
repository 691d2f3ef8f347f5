package io.spillway.checkpoint;

import static io.spillway.bridge.Selection.SLICES_PER_GROUP;

import io.spillway.bridge.NativeBlocks;
import io.spillway.bridge.Selection;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueKind;
import io.spillway.format.Block;
import io.spillway.format.DataFile;
import io.spillway.format.DataFileWriter;
import io.spillway.format.Table;
import io.spillway.format.TaggedValue;
import io.spillway.snapshot.FrozenView;
import java.io.IOException;
import java.io.OutputStream;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Writes a run of a frozen backend's key groups to one data file. Several may work side by side.
 */
final class GroupWriter implements DataFileWriter.Codecs {
  private final FrozenBackend<?> backend;
  private final FrozenView view;
  private final Selection selection;
  private final DataFileWriter file;
  private final int firstKeyGroup;

  GroupWriter(FrozenBackend<?> backend, Selection selection, OutputStream out, UUID id) {
    this.backend = backend;
    this.selection = selection;
    view = backend.view;
    firstKeyGroup = backend.getKeyGroupRange().getStartKeyGroup();
    file =
        new DataFileWriter(
            out,
            id,
            backend.tables.stream().map(table -> table.description).collect(Collectors.toList()),
            this);
  }

  /**
   * Takes positions in the backend's range. Null if no file is needed. One without records is, if
   * it must tell that a part of the state is empty.
   */
  @Nullable DataFile write(int fromGroup, int toGroup) throws IOException {
    for (int group = fromGroup; group < toGroup; group++) {
      for (int position = 0; position < backend.tables.size(); position++) {
        writeTable(group, position);
      }
    }
    int from = Math.max(selection.from, fromGroup * SLICES_PER_GROUP);
    int to = Math.max(from, Math.min(selection.to, toGroup * SLICES_PER_GROUP));
    boolean isAll =
        to - from == backend.getKeyGroupRange().getNumberOfKeyGroups() * SLICES_PER_GROUP;
    if (file.isEmpty() && (from == to || isAll)) {
      return null;
    }
    return file.finish(
        firstKeyGroup * SLICES_PER_GROUP + from, firstKeyGroup * SLICES_PER_GROUP + to);
  }

  @Override
  public byte @Nullable [] compress(DataOutputSerializer block) {
    return backend.compresses ? NativeBlocks.compress(block) : null;
  }

  @Override
  public byte[] dictionary(int table, int number) {
    return view.dictionary(backend.tables.get(table).number, number);
  }

  /** Its deletions, and then its records. */
  private void writeTable(int group, int position) throws IOException {
    FrozenTable table = backend.tables.get(position);
    int keyGroup = firstKeyGroup + group;
    for (byte[] keys = view.nextDeletions(table.number, group);
        keys != null;
        keys = view.nextDeletions(table.number, group)) {
      file.add(keyGroup, position, Block.Kind.DELETES, keys);
    }
    if (selection.since > 0 && table.description.role == Table.Role.PARTS) {
      file.add(keyGroup, position, Block.Kind.DROPS, view.drops(table.number, group));
    }
    for (byte[] batch = table.nextTagged(view, group);
        batch != null;
        batch = table.nextTagged(view, group)) {
      if (table.holds(ValueKind.LIST) && hasEmptied(batch)) {
        writeLists(keyGroup, position, batch);
      } else {
        file.add(keyGroup, position, Block.Kind.WRITES, batch);
      }
    }
  }

  /** A list that the job has emptied in place comes without bytes. */
  private static boolean hasEmptied(byte[] lists) {
    for (RecordBatch list = new RecordBatch(lists); list.next(); ) {
      if (TaggedValue.isEmpty(list)) {
        return true;
      }
    }
    return false;
  }

  private void writeLists(int keyGroup, int position, byte[] lists) throws IOException {
    DataOutputSerializer deletes = new DataOutputSerializer(64);
    DataOutputSerializer writes = new DataOutputSerializer(lists.length);
    for (RecordBatch list = new RecordBatch(lists); list.next(); ) {
      if (TaggedValue.isEmpty(list)) {
        RecordBatch.writeField(deletes, lists, list.keyStart(), list.keyLength());
        RecordBatch.writeField(deletes, lists, 0, 0);
      } else {
        list.writeTo(writes);
      }
    }
    file.add(keyGroup, position, Block.Kind.DELETES, deletes.getCopyOfBuffer());
    file.add(keyGroup, position, Block.Kind.WRITES, writes.getCopyOfBuffer());
  }
}
