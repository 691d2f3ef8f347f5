package io.spillway.tier;

import io.spillway.codec.ValueCodec;
import org.apache.flink.annotation.Internal;

/** Sees to an entry that a TTL sweep cannot remove by itself: a head, or a large map's element. */
@Internal
public interface Tidier {
  /** The entry may have changed or gone since the sweep saw it. */
  void tidy(int group, Object key, Object namespace, ValueCodec.ElementChange dropExpired);
}
