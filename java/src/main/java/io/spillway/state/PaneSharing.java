package io.spillway.state;

import static java.util.Objects.requireNonNull;

import io.spillway.collection.Lists;
import io.spillway.jit.OutOfLine;
import io.spillway.size.HeapLayout;
import io.spillway.table.GuardedCodec;
import io.spillway.table.Tiers;
import java.util.List;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.jspecify.annotations.Nullable;

/**
 * Lets overlapping windows share one copy of each element, which Flink's operator adds to one after
 * another. Nothing can change it before a window is read, and that window then gets copies of its
 * own. The first pane that has it on the heap pays for it, since that one ends last.
 */
final class PaneSharing<T> {
  /** The name under which the operator keeps the elements. */
  private static final String WINDOW_CONTENTS = "window-contents";

  private static final double MEAN_OVER_ELEMENTS = 64;

  /** A place in a list that is a fifth empty. */
  private static final int PLACE_BYTES = HeapLayout.REFERENCE_BYTES * 5 / 4;

  private final Lists<T> lists;
  private final Handover<T> handover;
  private final Tiers tiers;

  /** The last element that came, until its record ends. */
  private @Nullable T given;

  private @Nullable T shared;
  private int record;
  private int panes;
  private long unpaidBytes;
  private double meanBytes;
  private boolean hasBegun;

  PaneSharing(Lists<T> lists, Handover<T> handover, Tiers tiers) {
    this.lists = lists;
    this.handover = handover;
    this.tiers = tiers;
  }

  static boolean appliesTo(GuardedCodec<?> codec) {
    return codec.failures.state.equals(WINDOW_CONTENTS)
        && codec.keys.namespaces.serializer instanceof TimeWindow.Serializer;
  }

  /** Adds the element, unless no two windows have overlapped so far. */
  @SuppressWarnings("ReferenceEquality")
  boolean add(int group, Object key, Object namespace, T element) {
    boolean isAgain = element == given && record == tiers.record();
    if (!isAgain) {
      given = element;
      record = tiers.record();
      shared = null;
    }
    if (!hasBegun) {
      // This one still takes the usual way, on which the first pane gets its own copy.
      hasBegun = isAgain;
      if (hasBegun) {
        lists.table.weigher.stopReweighing();
      }
      return false;
    }
    T copy = shared != null ? shared : OutOfLine.get(() -> share(element));
    panes++;
    if (lists.addShared(group, key, namespace, copy, unpaidBytes, (long) meanBytes)) {
      unpaidBytes = 0;
    }
    return true;
  }

  /** Whether the job must not get a window's elements as they are. */
  boolean mustUnshare() {
    return hasBegun && handover.aliases != null;
  }

  /**
   * A window's elements as copies, which then take their place unless the list is large. They are
   * in a new list, since an old one would keep them from dying young.
   */
  @Nullable List<T> unshare(int group, Object key, Object namespace) {
    List<T> copies = lists.get(group, key, namespace, handover::copyIn, elements -> {});
    if (copies != null && !Lists.isStreamed(copies)) {
      lists.table.put(group, key, namespace, copies);
      requireNonNull(handover.aliases).readList(copies, group, key, namespace);
    }
    return copies;
  }

  private T share(T element) {
    T copy = handover.copyIn(element);
    long bytes = tiers.objectSizer.sizeOf(copy);
    meanBytes += meanBytes == 0 ? bytes : (bytes - meanBytes) / MEAN_OVER_ELEMENTS;
    unpaidBytes = bytes + (long) panes * PLACE_BYTES;
    panes = 0;
    shared = copy;
    return copy;
  }
}
