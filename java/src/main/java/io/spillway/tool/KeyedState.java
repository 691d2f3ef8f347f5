package io.spillway.tool;

import io.spillway.codec.KeyNames;
import io.spillway.codec.KeyText;
import io.spillway.foreign.FlinkHeader;
import io.spillway.foreign.RocksDbSnapshot;
import io.spillway.foreign.Schema;
import io.spillway.foreign.Unsupported;
import io.spillway.format.EntryVisitor;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.Manifest;
import io.spillway.format.RestoreStream;
import io.spillway.format.StoredState;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** The keyed state under one handle, whichever backend has written it. */
abstract class KeyedState {
  final KeyGroupRange range;
  final KeyNames keyNames;

  KeyedState(KeyGroupRange range, UUID secret) {
    this.range = range;
    keyNames = new KeyNames(secret);
  }

  /**
   * Reads its header. Null if no backend that the tool knows has written it.
   *
   * @param range the subtask's key groups. Under the changelog a handle may have more
   */
  static @Nullable KeyedState of(
      KeyedStateHandle handle, KeyGroupRange range, int totalGroups, ClassLoader classes)
      throws IOException {
    if (handle instanceof KeyGroupsStateHandle) {
      return new GroupedState((KeyGroupsStateHandle) handle, totalGroups, classes);
    } else if (!(handle instanceof IncrementalRemoteKeyedStateHandle)) {
      return null;
    }
    IncrementalRemoteKeyedStateHandle files = (IncrementalRemoteKeyedStateHandle) handle;
    String name = Handles.nameOf(files.getMetaDataStateHandle());
    try (RestoreStream meta =
        new RestoreStream(files.getMetaDataStateHandle(), new CloseableRegistry())) {
      return RocksDbSnapshot.isIn(meta)
          ? new RocksDbState(new RocksDbSnapshot(files, meta), range, totalGroups, classes)
          : new StoredChain(files, Manifest.read(meta, name));
    } catch (Unsupported e) {
      throw e;
    } catch (IOException e) {
      throw FormatException.unreadable(name, e);
    }
  }

  /** Flink's header, which must list its states. {@code name} is that of its file. */
  static FlinkHeader parse(byte[] header, String name) throws FormatException {
    FlinkHeader parsed = new FlinkHeader(header);
    if (!parsed.isWhole()) {
      throw FormatException.damaged(name, "its list of states makes no sense");
    }
    return parsed;
  }

  abstract Format format();

  /** In the order of the header. */
  abstract List<StoredState> states();

  /** As a canonical savepoint starts. */
  abstract byte[] flinkHeader();

  /** By name, for the states whose keys and namespaces these classes can read. */
  final Map<String, KeyText> keyTexts(ClassLoader classes) {
    return new FlinkHeader(flinkHeader())
        .schemas(classes, Set.of()).stream()
            .filter(Schema::knowsKeys)
            .collect(
                Collectors.toMap(
                    schema -> schema.state.name,
                    schema -> new KeyText(schema.keys(), schema.namespaces())));
  }

  /** The states without whose classes {@link #visit} cannot work. */
  List<String> unreadableStates() {
    return List.of();
  }

  /** The maps for which {@link #visit} gives each element as an entry, for lack of classes. */
  List<String> ungroupedMaps() {
    return List.of();
  }

  /** The disk that a restore takes for copies of its files. */
  long downloadBytes() {
    return 0;
  }

  abstract void visit(EntryVisitor visitor, Progress progress) throws IOException;

  /** Some classes are named only in records, so their absence shows only as those are read. */
  static IOException explain(Exception failure, String file) {
    return ExceptionUtils.findThrowable(failure, ClassNotFoundException.class)
        .<IOException>map(
            lacking ->
                new Failure(
                    Failure.UNABLE,
                    "The records in "
                        + file
                        + " need the class "
                        + lacking.getMessage()
                        + ". Name the job's jar with --job-jar."))
        .orElseGet(() -> FormatException.unreadable(file, failure));
  }

  /** The names of the schemas that pass a test. */
  static List<String> namesOf(List<Schema> schemas, Predicate<Schema> test) {
    return schemas.stream()
        .filter(test)
        .map(schema -> schema.state.name)
        .collect(Collectors.toList());
  }

  static boolean isUngroupedMap(Schema schema) {
    return schema.state.kind == StoredState.Kind.MAP && !schema.knowsKeys();
  }

  /** Whose it is. */
  enum Format {
    SPILLWAY("Spillway's format"),
    ROCKSDB("the format of RocksDB and ForSt"),
    HASHMAP("hashmap's format"),
    CANONICAL("the canonical format");

    final String title;

    Format(String title) {
      this.title = title;
    }
  }
}
