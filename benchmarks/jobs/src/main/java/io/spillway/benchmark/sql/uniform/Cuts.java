package io.spillway.benchmark.sql.uniform;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The watermarks at which a query's result is noted: the 1st, 2nd, 4th, 8th and so on after the
 * first lap. The source waits at each until it has reached the sink. So the result is of exactly
 * the same events in every run, however the inputs of a join interleave.
 */
final class Cuts implements Serializable {
  static final int EVENTS_PER_WATERMARK = Generator.LAP_UNIT / 2;

  private static final long serialVersionUID = 1L;

  // Flink serializes a source and a sink on the way to their tasks, so they meet in a static.
  private static final Map<UUID, Cuts> BY_ID = new ConcurrentHashMap<>();

  private final UUID id = UUID.randomUUID();
  private final int watermarksPerLap;
  private final transient List<Long> checksums = new CopyOnWriteArrayList<>();

  private Cuts(int lap) {
    watermarksPerLap = lap / EVENTS_PER_WATERMARK;
  }

  /** Creates the cuts of one job, which must run in this JVM. */
  static Cuts after(int lap) {
    Cuts cuts = new Cuts(lap);
    BY_ID.put(cuts.id, cuts);
    return cuts;
  }

  /** Tells whether the watermark with this number, counted from one, is a cut. */
  boolean isAt(long watermark) {
    return isAfterFirstLap(watermark) && Long.bitCount(watermark - watermarksPerLap) == 1;
  }

  boolean isAfterFirstLap(long watermark) {
    return watermark > watermarksPerLap;
  }

  /** Tells whether the watermark is a cut that is still on its way to the sink. */
  boolean isPending(long watermark) {
    return isAt(watermark) && 1L << checksums.size() == watermark - watermarksPerLap;
  }

  /** Notes the result at the next cut, and lets the source go on. */
  void reached(long checksum) {
    checksums.add(checksum);
  }

  /** Returns the results at the cuts so far. */
  List<Long> checksums() {
    return List.copyOf(checksums);
  }

  private Object readResolve() {
    return Objects.requireNonNull(BY_ID.get(id), "The job must run in the JVM that planned it");
  }
}
