package io.spillway.checkpoint;

import java.nio.file.Path;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.LongStream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The files of one incremental checkpoint: a full one, then changes. */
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

  /** The first epoch whose changes it lacks. */
  int nextEpoch() {
    return links.isEmpty() ? 0 : links.get(links.size() - 1).nextEpoch;
  }

  Chain first(int count) {
    return new Chain(links.subList(0, count), localDirectory);
  }

  /** Its first files, for as long as {@code test} accepts them and their positions. */
  Chain takeWhile(BiPredicate<Integer, Link> test) {
    int count = 0;
    while (count < links.size() && test.test(count, links.get(count))) {
      count++;
    }
    return first(count);
  }

  Chain commonStart(Chain other) {
    return takeWhile(
        (position, link) -> position < other.links.size() && other.links.get(position) == link);
  }

  /** In the form that {@link ChangeEpochs#filesToKeep} takes. */
  long[] sizesAndEpochs() {
    return links.stream()
        .flatMapToLong(link -> LongStream.of(link.file.recordBytes, link.nextEpoch))
        .toArray();
  }
}
