package io.spillway.codec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.runtime.state.StateSerializerProvider;

/** Asks Flink whether one serializer can take over another's bytes. */
@Internal
public final class SerializerFit {
  private SerializerFit() {}

  /** Flink changes the snapshot that it judges, so it gets a new one each time. */
  public static <T> TypeSerializerSchemaCompatibility<T> of(
      TypeSerializer<T> writer, TypeSerializer<T> reader) {
    return StateSerializerProvider.fromPreviousSerializerSnapshot(writer.snapshotConfiguration())
        .registerNewSerializerForRestoredState(reader);
  }
}
