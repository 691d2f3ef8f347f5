package io.spillway.checkpoint;

import io.spillway.bridge.Selection;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.jspecify.annotations.Nullable;

/** The files of one incremental checkpoint, or a run of them, in the order in which they apply. */
@Internal
public final class Chain {
  public static final Chain NONE = new Chain(List.of(), null);

  final List<Link> links;

  /** The directory that has copies of them all for local recovery, if any has. */
  final @Nullable Path localDirectory;

  public Chain(List<Link> links, @Nullable Path localDirectory) {
    this.links = List.copyOf(links);
    this.localDirectory = localDirectory;
  }

  Chain range(int from, int to) {
    return new Chain(links.subList(from, to), localDirectory);
  }

  /** The longest run of files that pass a test. */
  Chain longestRun(Predicate<Link> test) {
    int bestFrom = 0;
    int bestTo = 0;
    for (int from = 0, to = 0; to < links.size(); ) {
      if (!test.test(links.get(to++))) {
        from = to;
      } else if (to - from > bestTo - bestFrom) {
        bestFrom = from;
        bestTo = to;
      }
    }
    return range(bestFrom, bestTo);
  }

  /** In the form that {@link SnapshotPlan} takes, for a backend with these key groups. */
  long[] fields(KeyGroupRange groups) {
    long first = (long) groups.getStartKeyGroup() * Selection.SLICES_PER_GROUP;
    long count = (long) groups.getNumberOfKeyGroups() * Selection.SLICES_PER_GROUP;
    LongUnaryOperator position = slice -> Math.max(0, Math.min(count, slice - first));
    return links.stream()
        .flatMapToLong(
            link ->
                LongStream.of(
                    link.file.plainBytes,
                    position.applyAsLong(link.file.rewrittenFrom),
                    position.applyAsLong(link.file.rewrittenTo),
                    link.file.isLast ? 1 : 0,
                    link.nextEpoch))
        .toArray();
  }
}
