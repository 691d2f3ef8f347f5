package io.spillway.checkpoint;

import io.spillway.state.KnownState;
import io.spillway.state.StateRegistry;
import io.spillway.tier.FrozenView;
import io.spillway.tier.Tiers;
import io.spillway.timer.FrozenTimers;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.FullSnapshotResources;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyValueStateIterator;
import org.apache.flink.runtime.state.StreamCompressionDecorator;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;

/**
 * A backend at a barrier. Making one is the synchronous phase, which copies no entry; Flink's
 * canonical writer then streams it on another thread.
 */
@Internal
public final class FullSnapshot<K> implements FullSnapshotResources<K> {
  private final List<StateMetaInfoSnapshot> metaInfos = new ArrayList<>();
  private final List<CanonicalSource> sources = new ArrayList<>();
  private final TypeSerializer<K> keySerializer;
  private final KeyGroupRange range;
  private final int totalGroups;
  private final StreamCompressionDecorator compression;
  private final List<FrozenTimers<?>> queues;
  private final FrozenView view;

  public FullSnapshot(
      AbstractKeyedStateBackend<K> backend,
      Tiers tiers,
      StateRegistry<K> states,
      TimerQueues timers)
      throws IOException {
    keySerializer = backend.getKeySerializer().duplicate();
    range = backend.getKeyGroupRange();
    totalGroups = backend.getNumberOfKeyGroups();
    compression = backend.getKeyGroupCompressionDecorator();
    List<Integer> ids = new ArrayList<>();
    for (KnownState<K, ?, ?> state : states.allForSnapshot()) {
      ids.add(state.id);
      metaInfos.add(state.metaInfo.snapshot());
      sources.add(new StateSource<>(state, this::view));
    }
    queues = timers.freeze();
    for (FrozenTimers<?> queue : queues) {
      ids.add(queue.state);
      metaInfos.add(queue.hot.getMetaInfoSnapshot());
      sources.add(new TimerSource<>(queue, this::view));
    }
    // Last, so that no failure above leaves it open.
    view = tiers.freezeEntries(ids);
  }

  @Override
  public List<StateMetaInfoSnapshot> getMetaInfoSnapshots() {
    return metaInfos;
  }

  @Override
  public KeyValueStateIterator createKVStateIterator() throws IOException {
    return new CanonicalIterator(sources, range, totalGroups);
  }

  @Override
  public KeyGroupRange getKeyGroupRange() {
    return range;
  }

  @Override
  public TypeSerializer<K> getKeySerializer() {
    return keySerializer;
  }

  @Override
  public StreamCompressionDecorator getStreamCompressionDecorator() {
    return compression;
  }

  @Override
  public void release() {
    queues.forEach(FrozenTimers::release);
    view.close();
  }

  private FrozenView view() {
    return view;
  }
}
