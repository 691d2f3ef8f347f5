package io.spillway.bridge;

import java.nio.ByteBuffer;
import org.apache.flink.annotation.Internal;

/** The store's answer to a call on a collection. {@code store::Outcome} describes the flags. */
@Internal
public final class Reply {
  public final byte[] bytes;
  private final int flags;

  Reply(int flags, byte[] bytes) {
    this.flags = flags;
    this.bytes = bytes;
  }

  public boolean exists() {
    return has(0);
  }

  public boolean isOversize() {
    return has(1);
  }

  public boolean found() {
    return has(2);
  }

  public boolean isCleared() {
    return has(3);
  }

  public boolean hasMore() {
    return has(4);
  }

  public boolean partitionIsUsed() {
    return has(5);
  }

  /** Whether the collection deserves the heap even when that has no room. */
  public boolean provedHot() {
    return has(6);
  }

  public boolean isCostly() {
    return has(7);
  }

  /** One of the eight-byte numbers with which the bytes start. */
  public long number(int position) {
    return ByteBuffer.wrap(bytes).getLong(position * Long.BYTES);
  }

  private boolean has(int flag) {
    return (flags >> flag & 1) != 0;
  }
}
