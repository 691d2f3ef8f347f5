package io.spillway.bridge;

import org.apache.flink.annotation.Internal;

/**
 * Which records a view has: the changes since an epoch, and everything in some <i>slices</i>. Each
 * key group is cut into slices by a hash of the keys' bytes, and these are numbered through all of
 * a backend's key groups. Rust's {@code Selection} has the same hash.
 */
@Internal
public final class Selection {
  public static final int SLICES_PER_GROUP = 16;

  public static final Selection ALL = new Selection(0, 0, 0);

  /** Zero selects all records, and no deletions. */
  public final int since;

  /** The first slice that is rewritten, and the one after the last. */
  public final int from;

  public final int to;

  public Selection(int since, int from, int to) {
    this.since = since;
    this.from = from;
    this.to = to;
  }

  /** The oldest epoch of its records in a key group. */
  public int sinceIn(int group) {
    int first = group * SLICES_PER_GROUP;
    return Math.max(from, first) < Math.min(to, first + SLICES_PER_GROUP) ? 0 : since;
  }

  /** Whether the key in a run of bytes belongs to one of the slices. */
  public boolean rewrites(int group, byte[] bytes, int start, int end) {
    int hash = 1;
    for (int at = start; at < end; at++) {
      hash = (hash ^ (bytes[at] & 0xff)) * 0x9e37_79b1;
    }
    int slice =
        group * SLICES_PER_GROUP + (hash >>> Integer.numberOfLeadingZeros(SLICES_PER_GROUP - 1));
    return slice >= from && slice < to;
  }
}
