package io.spillway.tool;

import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.format.Block;
import io.spillway.format.CollectionHead;
import io.spillway.format.DataFile;
import io.spillway.format.EntryVisitor;
import io.spillway.format.FormatException;
import io.spillway.format.StoredState;
import io.spillway.format.Table;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Works out what is live in a chain, one key group at a time, and reads each file once.
 *
 * <p>A group's entries are sorted to find the last word on each. The head of a split collection
 * then joins the parts in a second sort, where it comes just before its own. Parts without a head
 * belong to a collection that is gone, so the blocks that drop them need not be read.
 */
final class ChainMerger implements Closeable {
  private static final byte[] NO_BYTES = {};

  /** A chain may have more files than a file system's client has connections. */
  private static final int MAX_STREAMS = 8;

  private static final long SORT_BYTES = Runtime.getRuntime().maxMemory() / 8;

  /** A sort key starts with its state. A part's goes on with its collection, and one of these. */
  private static final byte HEAD = 0;

  private static final byte PART = 1;
  private static final int COLLECTION_END = Character.BYTES + Long.BYTES;

  private final StoredChain chain;
  private final EntryVisitor visitor;
  private final List<BlockCursor> files = new ArrayList<>();
  private final Set<BlockCursor> streaming = new HashSet<>();
  private final LatestValues entries = new LatestValues(SORT_BYTES);
  private final LatestValues parts = new LatestValues(SORT_BYTES);
  private int keyGroup;

  /** The entry that is being visited. The visitor hears of it with its first piece. */
  private int state;

  private byte[] key = NO_BYTES;
  private boolean begun;
  private @Nullable CollectionHead head;

  private ChainMerger(StoredChain chain, EntryVisitor visitor) {
    this.chain = chain;
    this.visitor = visitor;
  }

  static void visit(StoredChain chain, EntryVisitor visitor, Progress progress) throws IOException {
    try (ChainMerger merger = new ChainMerger(chain, visitor)) {
      for (DataFile file : chain.manifest.files) {
        merger.files.add(chain.open(file, progress));
      }
      for (int keyGroup : chain.range) {
        merger.visitGroup(keyGroup);
      }
    }
  }

  private void visitGroup(int newKeyGroup) throws IOException {
    keyGroup = newKeyGroup;
    for (BlockCursor file : files) {
      for (Block block = file.nextIn(keyGroup); block != null; block = file.nextIn(keyGroup)) {
        if (block.kind != Block.Kind.DROPS) {
          sort(block);
        }
      }
      limitStreams(file);
    }
    entries.drainTo(this::visitEntry);
    parts.drainTo(this::visitPart);
    endEntry();
  }

  /** Leaves room for one more. The smallest file gives way, since its buffer lasts longest. */
  private void limitStreams(BlockCursor justRead) {
    if (!justRead.hasStream()) {
      streaming.remove(justRead);
    } else if (streaming.add(justRead) && streaming.size() == MAX_STREAMS) {
      BlockCursor smallest = Collections.min(streaming, Comparator.comparingLong(it -> it.length));
      streaming.remove(smallest);
      smallest.close();
    }
  }

  private void sort(Block block) throws IOException {
    state = chain.stateOf(block.table);
    byte[] prefix = ByteBuffer.allocate(Character.BYTES).putChar((char) state).array();
    for (RecordBatch record = new RecordBatch(block.records()); record.next(); ) {
      byte[] value = block.kind == Block.Kind.DELETES ? null : record.copyValue();
      if (block.table.role == Table.Role.PARTS) {
        require(record.keyLength() >= Long.BYTES);
        parts.put(partKey(record.copyKey(), PART), value);
      } else {
        entries.put(record.keyAfter(prefix, 0), value);
      }
    }
  }

  private byte[] partKey(byte[] stored, byte role) {
    return ByteBuffer.allocate(Character.BYTES + 1 + stored.length)
        .putChar((char) state)
        .put(stored, 0, Long.BYTES)
        .put(role)
        .put(stored, Long.BYTES, stored.length - Long.BYTES)
        .array();
  }

  private void visitEntry(byte[] sortKey, byte[] value) throws IOException {
    startEntry(ByteBuffer.wrap(sortKey).getChar(), from(Character.BYTES, sortKey));
    if (kind() == StoredState.Kind.VALUE || kind() == StoredState.Kind.TIMERS) {
      piece(NO_BYTES, value);
    } else if (value.length > 0 && value[0] != ValueCodec.INLINE) {
      parts.put(
          partKey(CollectionHead.keyPrefix(readHead(value).id), HEAD),
          ByteBuffer.allocate(CollectionHead.BYTES + key.length)
              .put(value, 0, CollectionHead.BYTES)
              .put(key)
              .array());
    } else if (kind() == StoredState.Kind.LIST) {
      visitChunk(value);
    } else {
      byte[] elements = from(1, value);
      require(RecordBatch.isWellFormed(elements));
      for (RecordBatch element = new RecordBatch(elements); element.next(); ) {
        piece(element.copyKey(), element.copyValue());
      }
    }
  }

  private void visitPart(byte[] sortKey, byte[] value) throws IOException {
    ByteBuffer fields = ByteBuffer.wrap(sortKey);
    int partState = fields.getChar();
    long collection = fields.getLong();
    if (fields.get() == HEAD) {
      startEntry(partState, from(CollectionHead.BYTES, value));
      head = readHead(value);
    } else if (head == null || head.id != collection || state != partState) {
      return;
    } else if (kind() == StoredState.Kind.MAP) {
      piece(from(COLLECTION_END + 1, sortKey), value);
    } else {
      require(fields.remaining() == Long.BYTES);
      long chunk = fields.getLong();
      if (chunk >= head.firstChunk && chunk < head.endChunk) {
        visitChunk(value);
      }
    }
  }

  /** One that the job has emptied in place has no bytes at all. */
  private void visitChunk(byte[] value) throws IOException {
    if (value.length > 0) {
      piece(NO_BYTES, from(1, value));
    }
  }

  private void startEntry(int newState, byte[] newKey) throws IOException {
    endEntry();
    state = newState;
    key = newKey;
  }

  private void piece(byte[] mapKey, byte[] value) throws IOException {
    if (!begun) {
      begun = true;
      visitor.begin(keyGroup, state, key);
    }
    visitor.piece(mapKey, value);
  }

  private void endEntry() throws IOException {
    head = null;
    if (begun) {
      begun = false;
      visitor.end();
    }
  }

  private StoredState.Kind kind() {
    return chain.manifest.states.get(state).kind;
  }

  private CollectionHead readHead(byte[] value) throws IOException {
    CollectionHead read =
        value.length < CollectionHead.BYTES
            ? null
            : CollectionHead.read(new DataInputDeserializer(value));
    if (read == null) {
      throw nonsense();
    }
    return read;
  }

  private void require(boolean sensible) throws FormatException {
    if (!sensible) {
      throw nonsense();
    }
  }

  private FormatException nonsense() {
    return chain.damaged(
        "a record of its state '" + chain.manifest.states.get(state).name + "' makes no sense");
  }

  private static byte[] from(int start, byte[] bytes) {
    return Arrays.copyOfRange(bytes, Math.min(start, bytes.length), bytes.length);
  }

  @Override
  public void close() {
    files.forEach(BlockCursor::close);
    entries.close();
    parts.close();
  }
}
