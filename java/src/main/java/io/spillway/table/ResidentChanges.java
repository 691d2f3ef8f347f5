package io.spillway.table;

import io.spillway.hot.HotTable;
import io.spillway.hot.Segment;
import io.spillway.hot.Stamps;
import io.spillway.retention.ReleasedObjects;
import io.spillway.retention.ValueComparer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * Finds out whether the job changes one table's hot objects without using their entries, which an
 * incremental checkpoint would miss. Each barrier serializes a sample, and the next compares it.
 * Once a random one has changed, all hot entries count as changed at every barrier.
 *
 * <p>Used under the lock of {@link Tiers}.
 */
final class ResidentChanges {
  private static final int SAMPLED_SLOTS = 2048;
  private static final int FIRST_ENTRIES = 64;
  private static final int FIRST_USES = 4096;
  private static final int MAX_REGULARS = 1024;
  private static final long MAX_SAMPLED_BYTES = 1 << 20;

  private final Stamps stamps;
  private final ValueComparer comparer;
  private final RecentEntries recent;
  private final ReleasedObjects released;
  private final SplittableRandom random;
  private final Map<Integer, Sample> samples = new HashMap<>();

  /** The hashes of entries that every sample has, by key group: the first, and any that changed. */
  private final Map<Integer, Set<Integer>> regulars = new HashMap<>();

  private int regularCount;
  private int firstUses;
  private long sampledBytes;
  private boolean habitual;
  private boolean missedChanges;

  ResidentChanges(
      Stamps stamps,
      ValueComparer comparer,
      RecentEntries recent,
      ReleasedObjects released,
      SplittableRandom random) {
    this.random = random;
    this.stamps = stamps;
    this.comparer = comparer;
    this.recent = recent;
    this.released = released;
  }

  /** Notes that the job has an entry's objects. Those that it keeps for good tend to come first. */
  void noteUse(int group, int hash) {
    recent.add(group, hash);
    if (firstUses < FIRST_USES && regularCount < FIRST_ENTRIES) {
      firstUses++;
      addRegular(group, hash);
    }
  }

  /** The stamp with which a hot entry leaves the heap. */
  int stampForEviction(Partition partition, Segment segment, int slot) {
    Sample sample = samples.isEmpty() ? null : samples.remove(segment.hash(slot));
    boolean changed = sample != null && sample.partition.id == partition.id && check(sample);
    return changed || habitual ? stamps.changed(segment.stamp(slot)) : segment.stamp(slot);
  }

  /**
   * Stamps what has changed before the epoch ends. True if earlier checkpoints may have missed
   * changes, so that the next must not build on them.
   */
  boolean stampChanges(List<Partition> partitions) {
    for (Sample sample : samples.values()) {
      if (check(sample)) {
        HotTable hot = sample.partition.hot();
        Segment segment = hot.writable(hot.segment(sample.hash), sample.hash);
        hot.touch(segment, segment.find(sample.hash, sample.key, sample.namespace));
      }
    }
    samples.clear();
    if (habitual) {
      partitions.forEach(partition -> partition.hot().touchAll());
    }
    boolean missed = missedChanges;
    missedChanges = false;
    return missed;
  }

  /** Begins an epoch. */
  void drawSamples(List<Partition> partitions) {
    if (habitual) {
      return;
    }
    sampledBytes = 0;
    for (Partition partition : partitions) {
      List<Integer> hashes = recent.hashesIn(partition.group());
      hashes.addAll(regulars.getOrDefault(partition.group(), Set.of()));
      for (int hash : hashes) {
        Segment segment = partition.hot().segment(hash);
        segment.forEachWithHash(hash, slot -> draw(partition, segment, slot, false));
      }
    }
    long slots = partitions.stream().mapToLong(partition -> partition.hot().slots()).sum();
    long stride = Math.max(1, slots / SAMPLED_SLOTS);
    long next = random.nextLong(stride);
    // The bytes may run out, so the walk starts anywhere.
    int start = random.nextInt(Math.max(1, partitions.size()));
    for (int i = 0; i < partitions.size(); i++) {
      Partition partition = partitions.get((start + i) % partitions.size());
      for (long hash = 0; hash < Segment.HASHES; ) {
        Segment segment = partition.hot().segment((int) hash);
        for (; next < segment.slots(); next += stride) {
          draw(partition, segment, (int) next, true);
        }
        next -= segment.slots();
        hash = segment.endOfHashes((int) hash);
      }
    }
  }

  private void draw(Partition partition, Segment segment, int slot, boolean isRandom) {
    if (!segment.isOccupied(slot) || samples.containsKey(segment.hash(slot))) {
      return;
    }
    // One entry may pass the limit, or a state of large values would never be looked at.
    byte[] bytes =
        sampledBytes < MAX_SAMPLED_BYTES && segment.bytes(slot) < 16 * MAX_SAMPLED_BYTES
            ? comparer.tryBytesOf(segment.value(slot))
            : null;
    if (bytes != null) {
      sampledBytes += bytes.length;
      samples.put(segment.hash(slot), new Sample(partition, segment, slot, bytes, isRandom));
    }
  }

  /** True if the entry is hot, and has changed although its stamp does not say so. */
  private boolean check(Sample sample) {
    Segment segment = sample.partition.hot().segment(sample.hash);
    int slot = segment.find(sample.hash, sample.key, sample.namespace);
    if (slot < 0 || Stamps.epochOf(segment.stamp(slot)) == stamps.epoch()) {
      return false;
    }
    Object value = segment.value(slot);
    byte[] bytes = comparer.tryBytesOf(value);
    if (bytes == null || Arrays.equals(bytes, sample.bytes)) {
      return false;
    }
    addRegular(sample.partition.group(), sample.hash);
    if ((sample.isRandom || regularCount == MAX_REGULARS)
        && !habitual
        && comparer.differs(sample.bytes, value)) {
      habitual = true;
      missedChanges = true;
      released.distrust();
    }
    return true;
  }

  private void addRegular(int group, int hash) {
    if (regularCount < MAX_REGULARS
        && regulars.computeIfAbsent(group, none -> new HashSet<>()).add(hash)) {
      regularCount++;
    }
  }

  private static final class Sample {
    final Partition partition;
    final int hash;
    final Object key;
    final Object namespace;
    final byte[] bytes;
    final boolean isRandom;

    Sample(Partition partition, Segment segment, int slot, byte[] bytes, boolean isRandom) {
      this.partition = partition;
      this.hash = segment.hash(slot);
      this.key = segment.key(slot);
      this.namespace = segment.namespace(slot);
      this.bytes = bytes;
      this.isRandom = isRandom;
    }
  }
}
