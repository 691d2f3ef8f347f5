package io.spillway.bridge;

import java.util.Arrays;
import java.util.stream.LongStream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What a snapshot keeps and writes, as {@code chain.rs} decides. Any thread may ask for one. */
@Internal
public final class SnapshotPlan {
  private static final int FIXED_FIELDS = 5;

  /** The position of the first file that it keeps, and the one after the last. */
  public final int keptFrom;

  public final int keptTo;
  public final Selection selection;

  /** For each new file, the position of the key group after its last. */
  public final int[] fileEnds;

  /**
   * Plans a snapshot.
   *
   * @param links the fields of each file that it may keep, or null if it shares none with others
   * @param groupBytes what each key group would take in a full checkpoint
   * @param knownFrom the first epoch from which on all changes are known
   * @param isFine whether even small state should be cut into several files and steps
   */
  public SnapshotPlan(long @Nullable [] links, long[] groupBytes, int knownFrom, boolean isFine) {
    int[] fields =
        LongStream.of(Native.planSnapshot(links, groupBytes, knownFrom, isFine))
            .mapToInt(Math::toIntExact)
            .toArray();
    keptFrom = fields[0];
    keptTo = fields[1];
    selection = new Selection(fields[2], fields[3], fields[4]);
    fileEnds = Arrays.copyOfRange(fields, FIXED_FIELDS, fields.length);
  }
}
