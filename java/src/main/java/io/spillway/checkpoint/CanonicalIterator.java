package io.spillway.checkpoint;

import java.io.IOException;
import java.util.List;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyValueStateIterator;

/** All records of a snapshot, by key group and then by state, as Flink's writer takes them. */
final class CanonicalIterator implements KeyValueStateIterator {
  private final List<CanonicalSource> sources;
  private final KeyGroupRange range;
  private final byte[] prefix;
  private final Runnable atEnd;
  private int group;
  private int source = -1;
  private boolean newGroup;
  private boolean newSource;

  /** Stands on the first record. A source's position is its state's number in the snapshot. */
  CanonicalIterator(
      List<CanonicalSource> sources, KeyGroupRange range, int totalGroups, Runnable atEnd)
      throws IOException {
    this.sources = sources;
    this.range = range;
    this.atEnd = atEnd;
    this.prefix =
        new byte[CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(totalGroups)];
    if (isValid()) {
      next();
    }
    newGroup = true;
  }

  @Override
  public void next() throws IOException {
    newGroup = false;
    newSource = false;
    while (source < 0 || !sources.get(source).next()) {
      newSource = true;
      if (++source == sources.size()) {
        source = 0;
        group++;
        newGroup = true;
      }
      if (!isValid()) {
        atEnd.run();
        return;
      }
      CompositeKeySerializationUtils.serializeKeyGroup(keyGroup(), prefix);
      sources.get(source).open(group, prefix);
    }
  }

  @Override
  public boolean isValid() {
    return group < range.getNumberOfKeyGroups() && !sources.isEmpty();
  }

  @Override
  public int keyGroup() {
    return range.getStartKeyGroup() + group;
  }

  @Override
  public int kvStateId() {
    return source;
  }

  @Override
  public byte[] key() {
    return sources.get(source).key;
  }

  @Override
  public byte[] value() {
    return sources.get(source).value;
  }

  @Override
  public boolean isNewKeyValueState() {
    return newSource;
  }

  @Override
  public boolean isNewKeyGroup() {
    return newGroup;
  }

  /** The snapshot owns what is read here, and lets go of it in {@code release}. */
  @Override
  public void close() {}
}
