package io.spillway.key;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.jspecify.annotations.Nullable;

/**
 * Says which key group a key is in. Flink goes by its hash code, but a key that has come back from
 * its bytes may have another than it had: a generic row comes back as a binary one. So when such a
 * key is handed to the job, its group is remembered for as long as the object lives.
 *
 * <p>For the task thread.
 */
@Internal
public final class KeyGroups {
  private final KeyGroupRange range;
  private final int total;
  private final Map<Identity, Integer> remembered = new HashMap<>();
  private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  public KeyGroups(KeyGroupRange range, int total) {
    this.range = range;
    this.total = total;
  }

  /** The position in the backend's range of the key's group, which may lie outside that range. */
  public int positionOf(Object key) {
    Integer position = rememberedPositionOf(key);
    return position != null ? position : positionByHash(key);
  }

  /** Null if the hash code tells. */
  public @Nullable Integer rememberedPositionOf(Object key) {
    return remembered.isEmpty() ? null : remembered.get(new Identity(key, null));
  }

  /** Any thread may call this. */
  public int positionByHash(Object key) {
    return KeyGroupRangeAssignment.assignToKeyGroup(key, total) - range.getStartKeyGroup();
  }

  public boolean isInRange(int position) {
    return position >= 0 && position < range.getNumberOfKeyGroups();
  }

  /** Notes where a key that the job is about to get was stored. */
  public void handOut(Object key, int position) {
    if (positionByHash(key) != position) {
      for (Object gone = collected.poll(); gone != null; gone = collected.poll()) {
        remembered.remove(gone);
      }
      remembered.put(new Identity(key, collected), position);
    }
  }

  private static final class Identity extends WeakReference<Object> {
    private final int hash;

    Identity(Object key, @Nullable ReferenceQueue<Object> queue) {
      super(key, queue);
      hash = System.identityHashCode(key);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      Object key = get();
      return this == other
          || (other instanceof Identity && key != null && key == ((Identity) other).get());
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }
}
