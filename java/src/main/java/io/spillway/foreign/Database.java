package io.spillway.foreign;

import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.Workers;
import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Status;

/**
 * A snapshot's files, opened read-only, and its records by key group and state. Threads read ahead
 * of the caller, each in a share of the key groups. Only this class uses RocksDB's, and only what
 * Flink 1.20's version of them has too.
 */
final class Database implements Closeable {
  private static final int BATCH_BYTES = 256 << 10;
  private static final int PAIR_BYTES = 64;

  /** Each open file keeps its index in native memory. */
  private static final int OPEN_FILES = 32;

  /** It puts a comma between the elements that were added to a list. */
  private static final String MERGE_OPERATOR = "stringappendtest";

  private static final Pattern FILE_NAME =
      Pattern.compile("\\d+\\.(sst|blob)|MANIFEST-\\d+|CURRENT");

  private final RocksDbSnapshot snapshot;
  private final FlatRecords layout;
  private final int groups;

  /** Closed last to first. */
  private final ArrayDeque<AutoCloseable> acquired = new ArrayDeque<>();

  private final ExecutorService readers =
      Executors.newCachedThreadPool(new ExecutorThreadFactory("spillway-takeover"));

  /** Those that may have more records. They take turns. */
  private final ArrayDeque<Cursor> cursors = new ArrayDeque<>();

  Database(
      RocksDbSnapshot snapshot,
      Path directory,
      List<Schema> schemas,
      KeyGroupRange range,
      FlatRecords layout,
      int threads)
      throws IOException {
    this.snapshot = snapshot;
    this.layout = layout;
    groups = range.getNumberOfKeyGroups();
    boolean complete = false;
    try {
      open(directory, schemas, range, threads);
      complete = true;
    } catch (RocksDBException e) {
      throw explain(e);
    } finally {
      if (!complete) {
        close();
      }
    }
  }

  static void loadLibrary(Path scratch) throws IOException {
    try (ScratchDirectory directory = new ScratchDirectory(scratch)) {
      // After a failure inside RocksDB's own call, every later one would wait for ever.
      NativeLibraryLoader.getInstance().loadLibrary(directory.path.toString());
      RocksDB.loadLibrary();
    }
  }

  /** The next few records, or none at the end. */
  List<Pair> next() throws IOException {
    for (Cursor cursor = cursors.poll(); cursor != null; cursor = cursors.poll()) {
      List<Pair> pairs = cursor.take();
      if (!pairs.isEmpty()) {
        cursors.add(cursor);
        return pairs;
      }
    }
    return List.of();
  }

  /** How many key groups have been passed. */
  int passedGroups() {
    return groups - cursors.stream().mapToInt(cursor -> cursor.groupsLeft).sum();
  }

  @Override
  public void close() {
    Workers.stop(readers);
    IOUtils.closeAllQuietly(acquired);
  }

  private void open(Path directory, List<Schema> schemas, KeyGroupRange range, int threads)
      throws RocksDBException, IOException {
    ColumnFamilyOptions options = hold(new ColumnFamilyOptions());
    options.setMergeOperatorName(MERGE_OPERATOR);
    options.setTableFormatConfig(new BlockBasedTableConfig().setNoBlockCache(true));
    List<ColumnFamilyDescriptor> families = new ArrayList<>();
    families.add(new ColumnFamilyDescriptor(RocksDB.DEFAULT_COLUMN_FAMILY, options));
    for (Schema schema : schemas) {
      families.add(
          new ColumnFamilyDescriptor(schema.state.name.getBytes(StandardCharsets.UTF_8), options));
    }
    DBOptions settings = hold(new DBOptions());
    settings.setMaxOpenFiles(OPEN_FILES);
    List<ColumnFamilyHandle> handles = new ArrayList<>();
    RocksDB database =
        hold(RocksDB.openReadOnly(settings, directory.toString(), families, handles));
    handles.forEach(this::hold);
    requireAllFiles(database);

    ReadOptions reads = hold(new ReadOptions());
    reads.setTotalOrderSeek(true).setFillCache(false);
    for (int i = 0; i < threads; i++) {
      int start = range.getStartKeyGroup();
      Cursor cursor = new Cursor(start + groups * i / threads, start + groups * (i + 1) / threads);
      for (int state = 0; state < schemas.size() && cursor.groupsLeft > 0; state++) {
        cursor.add(hold(database.newIterator(handles.get(1 + state), reads)));
      }
      cursors.add(cursor);
    }
    cursors.forEach(Cursor::readAhead);
  }

  /** RocksDB takes a manifest whose end is zeroed for an intact one of an earlier time. */
  private void requireAllFiles(RocksDB database) throws FormatException {
    Set<String> unlisted = new TreeSet<>(snapshot.files.keySet());
    unlisted.removeIf(name -> !name.endsWith(".sst"));
    for (LiveFileMetaData file : database.getLiveFilesMetaData()) {
      unlisted.remove(Path.of(file.fileName()).getFileName().toString());
    }
    if (!unlisted.isEmpty()) {
      throw FormatException.damaged(
          nameOfManifest(), "it does not list the snapshot's files " + unlisted);
    }
  }

  /** An iterator that has met damage looks as if it had ended, unless it is asked. */
  private static byte @Nullable [] keyAt(RocksIterator iterator) throws RocksDBException {
    if (iterator.isValid()) {
      return iterator.key();
    }
    iterator.status();
    return null;
  }

  /** RocksDB's message names the copy, if any file. The user needs the original's name. */
  private FormatException explain(RocksDBException failure) {
    Matcher named = FILE_NAME.matcher(String.valueOf(failure.getMessage()));
    StreamStateHandle file = named.find() ? snapshot.files.get(named.group()) : null;
    String name = file != null ? Handles.nameOf(file) : nameOfManifest();
    boolean isDamage =
        failure.getStatus() != null && failure.getStatus().getCode() == Status.Code.Corruption;
    return isDamage
        ? FormatException.damaged(name, "RocksDB says \"" + failure.getMessage() + '"')
        : FormatException.unreadable(name, failure);
  }

  private String nameOfManifest() {
    return snapshot.files.entrySet().stream()
        .filter(file -> file.getKey().startsWith("MANIFEST"))
        .map(file -> Handles.nameOf(file.getValue()))
        .findAny()
        .orElse(snapshot.name());
  }

  private <T extends AutoCloseable> T hold(T resource) {
    acquired.push(resource);
    return resource;
  }

  /**
   * Goes through some key groups, and through the states within each. One thread at a time uses it.
   */
  private final class Cursor {
    /** As of the last batch that was taken. */
    int groupsLeft;

    /** By state. Each stands at its next record, whose key is beside it, or null at its end. */
    private final List<RocksIterator> iterators = new ArrayList<>();

    private final List<byte @Nullable []> keys = new ArrayList<>();
    private final int endGroup;
    private int keyGroup;
    private int state;
    private @Nullable Future<List<Pair>> ahead;

    Cursor(int firstGroup, int endGroup) {
      this.keyGroup = firstGroup;
      this.endGroup = endGroup;
      groupsLeft = endGroup - firstGroup;
    }

    void add(RocksIterator iterator) throws RocksDBException {
      byte[] first = new byte[layout.prefixBytes];
      CompositeKeySerializationUtils.serializeKeyGroup(keyGroup, first);
      iterator.seek(first);
      iterators.add(iterator);
      keys.add(keyAt(iterator));
    }

    void readAhead() {
      ahead = readers.submit(this::readBatch);
    }

    List<Pair> take() throws IOException {
      List<Pair> pairs = Workers.await(ahead != null ? ahead : readers.submit(this::readBatch));
      ahead = null;
      groupsLeft = endGroup - keyGroup;
      // A large value is let go before its cursor reads another.
      if (!pairs.isEmpty() && pairs.get(pairs.size() - 1).value.length <= BATCH_BYTES) {
        readAhead();
      }
      return pairs;
    }

    private List<Pair> readBatch() throws IOException {
      List<Pair> pairs = new ArrayList<>();
      try {
        for (long bytes = 0; bytes < BATCH_BYTES && keyGroup < endGroup && !keys.isEmpty(); ) {
          byte[] key = keys.get(state);
          if (key != null && layout.keyGroupOf(key) == keyGroup) {
            RocksIterator iterator = iterators.get(state);
            byte[] value = iterator.value();
            pairs.add(new Pair(state, key, value));
            bytes += (long) PAIR_BYTES + key.length + value.length;
            iterator.next();
            keys.set(state, keyAt(iterator));
          } else if (++state == keys.size()) {
            state = 0;
            keyGroup++;
          }
        }
      } catch (RocksDBException e) {
        throw explain(e);
      }
      return pairs;
    }
  }

  /** A record. Its key starts with its key group. */
  static final class Pair {
    final int state;
    final byte[] key;
    final byte[] value;

    private Pair(int state, byte[] key, byte[] value) {
      this.state = state;
      this.key = key;
      this.value = value;
    }
  }
}
