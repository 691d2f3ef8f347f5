package io.spillway.state;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.RecordBatch;
import io.spillway.key.KeyForm;
import io.spillway.key.KeyGroups;
import io.spillway.limits.Failures;
import io.spillway.snapshot.FrozenView;
import io.spillway.snapshot.RecordCursor;
import java.io.IOException;
import java.nio.ByteBuffer;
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
  private final List<KeyCodec> codecs = new ArrayList<>();
  private final List<Failures> guards = new ArrayList<>();
  private final KeyGroups keyGroups;

  /** For each state in its normal form, or empty for all namespaces. */
  private final List<Object> onlyNamespace = new ArrayList<>();

  private final int groups;
  private final DataInputDeserializer in = new DataInputDeserializer();
  private @Nullable RecordCursor records;
  private @Nullable Tuple2<K, N> ahead;
  private int group;
  private int state;

  @SuppressWarnings("unchecked")
  private KeyScan(
      StateContext context,
      List<KnownState<K, ?, ?>> known,
      TypeSerializer<K> keys,
      @Nullable N namespace) {
    keyGroups = context.scope.groups;
    for (KnownState<K, ?, ?> each : known) {
      Failures failures = context.tiers.failuresOf(each.metaInfo.getName());
      KeyCodec codec = each.newKeyCodec(keys, context.scope.semantics);
      states.add(each.id);
      guards.add(failures);
      codecs.add(codec);
      try {
        if (namespace != null) {
          onlyNamespace.add(((KeyForm<N>) codec.namespaces).toNormal(namespace));
        }
      } catch (Throwable e) {
        throw failures.failure("serialize a key", e);
      }
    }
    groups = known.isEmpty() ? 0 : context.tiers.groups();
    view = context.storage.views.freezeKeys(states);
  }

  /**
   * What the stream holds is let go at its end, when it is closed, or when it is unreachable.
   *
   * @param onlyNamespace the namespace to look in, or null for all. With several states it must be
   *     given, and a key then comes once however many of them have it.
   */
  public static <K, N> Stream<Tuple2<K, N>> open(
      StateContext context,
      List<KnownState<K, ?, ?>> states,
      TypeSerializer<K> keys,
      @Nullable N onlyNamespace) {
    KeyScan<K, N> scan = new KeyScan<>(context, states, keys, onlyNamespace);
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
    KeyCodec codec = codecs.get(state);
    Object key = codec.readKey(record.key(in));
    Object namespace = codec.readNamespace(in);
    boolean wanted = onlyNamespace.isEmpty() || onlyNamespace.get(state).equals(namespace);
    if (wanted && (states.size() == 1 || isFirstTime(codec, key))) {
      ahead =
          Tuple2.of(
              (K) requireNonNull(codec.keys.fromNormal(key, false)),
              (N) codec.namespaces.fromNormal(namespace, false));
      if (!codec.keys.isPlain) {
        keyGroups.handOut(ahead.f0, group);
      }
    }
  }

  /** A key that goes by equals is kept under its hash code, and the number of those before it. */
  private boolean isFirstTime(KeyCodec codec, Object key) throws IOException {
    byte[] bytes = codec.keys.bytesOf(key);
    for (int number = 0; KeyForm.goesByEquals(key); number++) {
      byte[] name =
          ByteBuffer.allocate(1 + Long.BYTES)
              .put((byte) 1)
              .putInt(key.hashCode())
              .putInt(number)
              .array();
      byte[] earlier = view.recall(group, name);
      if (earlier == null) {
        return view.keep(group, name, bytes);
      } else if (key.equals(codec.keys.read(new DataInputDeserializer(earlier)))) {
        return false;
      }
    }
    return view.keep(
        group, ByteBuffer.allocate(1 + bytes.length).put((byte) 0).put(bytes).array(), new byte[0]);
  }
}
