package io.spillway.bridge;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** LZ4 for the blocks of checkpoint files, on any thread. */
@Internal
public final class NativeBlocks {
  private NativeBlocks() {}

  /** Null if it does not pay. */
  public static byte @Nullable [] compress(DataOutputSerializer block) {
    return Native.compressBlock(block.getSharedBuffer(), block.length());
  }
}
