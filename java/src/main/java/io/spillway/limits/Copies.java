package io.spillway.limits;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.util.InstantiationUtil;

/**
 * Copies the job's objects. RocksDB never asks a serializer for a copy, so a job that is right
 * there may have one that cannot make any. Kryo is one for some nested collections.
 */
@Internal
public final class Copies {
  private Copies() {}

  /** Goes through the object's bytes if the serializer fails to copy it. */
  public static <T> T of(TypeSerializer<T> serializer, T object) {
    try {
      return serializer.copy(object);
    } catch (RuntimeException failure) {
      try {
        return InstantiationUtil.deserializeFromByteArray(
            serializer, InstantiationUtil.serializeToByteArray(serializer, object));
      } catch (IOException | RuntimeException e) {
        throw failure;
      }
    }
  }
}
