package io.spillway.tool;

import io.spillway.foreign.RocksDbSnapshot;
import io.spillway.foreign.Schema;
import io.spillway.format.EntryVisitor;
import io.spillway.format.FormatException;
import io.spillway.format.StoredState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.util.ExceptionUtils;

/** One subtask's keyed state in the format of RocksDB and ForSt. */
final class RocksDbState extends KeyedState {
  private final RocksDbSnapshot snapshot;
  private final int totalGroups;
  private final List<Schema> schemas;

  RocksDbState(RocksDbSnapshot snapshot, KeyGroupRange range, int totalGroups, ClassLoader classes)
      throws FormatException {
    super(
        range.getIntersection(snapshot.handle.getKeyGroupRange()),
        snapshot.handle.getBackendIdentifier());
    this.snapshot = snapshot;
    this.totalGroups = totalGroups;
    schemas = parse(snapshot.header, snapshot.name()).schemas(classes, snapshot.v2Names);
  }

  @Override
  Format format() {
    return Format.ROCKSDB;
  }

  @Override
  List<StoredState> states() {
    return schemas.stream().map(schema -> schema.state).collect(Collectors.toList());
  }

  @Override
  byte[] flinkHeader() {
    return snapshot.header;
  }

  @Override
  List<String> ungroupedMaps() {
    return namesOf(schemas, KeyedState::isUngroupedMap);
  }

  @Override
  long downloadBytes() {
    return snapshot.downloadBytes();
  }

  @Override
  void visit(EntryVisitor visitor, Progress progress) throws IOException {
    Path scratch = Path.of(System.getProperty("java.io.tmpdir"));
    RocksDbSnapshot.requireLibrary(scratch);
    try {
      read(visitor, scratch, progress);
    } catch (IOException | RuntimeException e) {
      if (ExceptionUtils.findThrowable(e, ClassNotFoundException.class).isPresent()) {
        throw explain(e, snapshot.name());
      }
      throw e;
    }
  }

  private void read(EntryVisitor visitor, Path scratch, Progress progress) throws IOException {
    // A download counts as the first half of the work.
    long half = snapshot.downloadBytes() / 2;
    LongConsumer download = progress.part();
    LongConsumer reading = progress.part();
    snapshot.read(
        range,
        totalGroups,
        schemas,
        visitor,
        1,
        scratch,
        new CloseableRegistry(),
        new RocksDbSnapshot.Listener() {
          @Override
          public void downloaded(long bytes) {
            download.accept(bytes / 2);
          }

          @Override
          public void read(int keyGroups, int ofKeyGroups) {
            reading.accept((snapshot.storedBytes() - half) / ofKeyGroups * keyGroups);
          }
        });
    reading.accept(snapshot.storedBytes() - half);
  }
}
