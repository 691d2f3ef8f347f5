package io.spillway.state;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.RecordBatch;
import io.spillway.tier.FrozenView;
import io.spillway.tier.Guard;
import io.spillway.tier.RecordCursor;
import io.spillway.tier.Tiers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Streams the keys and namespaces that some states had when the scan began. The job may change the
 * states meanwhile, and no key is held on the heap for the scan's sake.
 */
@Internal
public final class KeyScan<K, N> implements Iterator<Tuple2<K, N>> {
  private final FrozenView view;
  private final List<Integer> states = new ArrayList<>();
  private final List<KeyCodec<K, ?>> codecs = new ArrayList<>();
  private final List<Guard> guards = new ArrayList<>();
  private final @Nullable N onlyNamespace;
  private final int groups;
  private final DataInputDeserializer in = new DataInputDeserializer();
  private @Nullable RecordCursor records;
  private @Nullable Tuple2<K, N> ahead;
  private int group;
  private int state;

  private KeyScan(
      Tiers tiers,
      List<KnownState<K, ?, ?>> known,
      TypeSerializer<K> keys,
      @Nullable N onlyNamespace) {
    this.onlyNamespace = onlyNamespace;
    for (KnownState<K, ?, ?> each : known) {
      states.add(each.id);
      guards.add(new Guard(each.metaInfo.getName(), tiers));
      codecs.add(each.newKeyCodec(keys));
    }
    groups = known.isEmpty() ? 0 : tiers.groups();
    view = tiers.freezeKeys(states);
  }

  /**
   * What the stream holds is let go at its end, when it is closed, or when it is unreachable.
   *
   * @param onlyNamespace the namespace to look in, or null for all. With several states it must be
   *     given, and a key then comes once however many of them have it.
   */
  public static <K, N> Stream<Tuple2<K, N>> open(
      Tiers tiers,
      List<KnownState<K, ?, ?>> states,
      TypeSerializer<K> keys,
      @Nullable N onlyNamespace) {
    KeyScan<K, N> scan = new KeyScan<>(tiers, states, keys, onlyNamespace);
    scan.view.closeWith(scan);
    return StreamSupport.stream(
            Spliterators.spliteratorUnknownSize(scan, Spliterator.NONNULL), false)
        .onClose(scan.view::close);
  }

  @Override
  public boolean hasNext() {
    try {
      while (ahead == null && group < groups) {
        readOne();
      }
    } catch (Throwable e) {
      throw guards.get(state).failure("scan the keys", e);
    }
    if (ahead == null) {
      view.close();
    }
    return ahead != null;
  }

  @Override
  public Tuple2<K, N> next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    Tuple2<K, N> next = requireNonNull(ahead);
    ahead = null;
    return next;
  }

  @SuppressWarnings("unchecked")
  private void readOne() throws IOException {
    if (records == null) {
      records = new RecordCursor(view, states.get(state), group);
    }
    RecordBatch record = records.next();
    if (record == null) {
      records = null;
      state = (state + 1) % states.size();
      group += state == 0 ? 1 : 0;
      return;
    }
    K key = codecs.get(state).readKey(record.key(in));
    N namespace = (N) codecs.get(state).readNamespace(in);
    boolean wanted = onlyNamespace == null || onlyNamespace.equals(namespace);
    if (wanted && (states.size() == 1 || view.keep(group, record.copyKey(), new byte[0]))) {
      ahead = Tuple2.of(key, namespace);
    }
  }
}
