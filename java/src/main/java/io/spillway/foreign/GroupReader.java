package io.spillway.foreign;

import io.spillway.format.EntryVisitor;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.RestoreStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.StreamSupport;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.SavepointKeyedStateHandle;
import org.apache.flink.runtime.state.SnappyStreamCompressionDecorator;
import org.apache.flink.runtime.state.StreamCompressionDecorator;
import org.apache.flink.runtime.state.UncompressedStreamCompressionDecorator;

/**
 * Reads a canonical savepoint or a checkpoint of hashmap. Both have a header, and then key groups
 * at the offsets that the handle has.
 */
@Internal
public abstract class GroupReader {
  final List<Schema> schemas;
  final EntryVisitor visitor;
  final KeyGroupsStateHandle handle;

  GroupReader(KeyGroupsStateHandle handle, List<Schema> schemas, EntryVisitor visitor) {
    this.handle = handle;
    this.schemas = schemas;
    this.visitor = visitor;
  }

  /** For hashmap's format, all serializers must be known. */
  public static GroupReader of(
      KeyGroupsStateHandle handle, int totalGroups, List<Schema> schemas, EntryVisitor visitor) {
    return isCanonical(handle)
        ? new CanonicalReader(handle, totalGroups, schemas, visitor)
        : new HashmapReader(handle, schemas, visitor);
  }

  public static boolean isCanonical(KeyGroupsStateHandle handle) {
    return handle instanceof SavepointKeyedStateHandle;
  }

  /** Where its key groups start. An offset of zero stands for one without entries. */
  public static LongSummaryStatistics startsOf(KeyGroupsStateHandle handle) {
    return StreamSupport.stream(handle.getGroupRangeOffsets().spliterator(), false)
        .mapToLong(group -> group.f1)
        .filter(offset -> offset != 0)
        .summaryStatistics();
  }

  /** Reads the handle's key groups from its stream. */
  public final void read(RestoreStream in, boolean isCompressed) throws IOException {
    for (Tuple2<Integer, Long> group : handle.getGroupRangeOffsets()) {
      if (group.f1 != 0) {
        in.seek(group.f1);
        try {
          readGroup(
              group.f0,
              in,
              isCompressed
                  ? SnappyStreamCompressionDecorator.INSTANCE
                  : UncompressedStreamCompressionDecorator.INSTANCE);
        } catch (EOFException e) {
          IOException damage = damaged("it ends too early");
          damage.initCause(e);
          throw damage;
        }
      }
    }
  }

  /** Reads a key group from a stream that stands at its start. */
  abstract void readGroup(int keyGroup, InputStream in, StreamCompressionDecorator compression)
      throws IOException;

  final void require(boolean sensible, int keyGroup) throws FormatException {
    if (!sensible) {
      throw damaged("key group " + keyGroup + " has a record that makes no sense");
    }
  }

  private FormatException damaged(String symptom) {
    return FormatException.damaged(Handles.nameOf(handle.getDelegateStateHandle()), symptom);
  }
}
