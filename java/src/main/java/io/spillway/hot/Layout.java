package io.spillway.hot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;

/**
 * What a state's slots hold. The void namespace takes no room, and numbers are kept unboxed. That
 * spares an object, a cache miss on each access, and the collector's barrier on each write.
 */
@Internal
public final class Layout {
  /** For a set: an entry is its key, which also serves as its value. */
  public static final Layout KEYS_ONLY = new Layout(Form.OBJECT, false, Form.OBJECT, false);

  public final boolean unboxedKeys;
  public final boolean namespaced;
  public final boolean unboxedValues;

  final Form keys;
  final Form values;

  /** How many words a slot has, its header included. */
  final int words;

  /** How many references a slot has. */
  final int references;

  public Layout(TypeSerializer<?> keys, TypeSerializer<?> namespaces, TypeSerializer<?> values) {
    this(
        Form.ofKeys(keys),
        !(namespaces instanceof VoidNamespaceSerializer),
        Form.ofValues(values),
        true);
  }

  private Layout(Form keys, boolean namespaced, Form values, boolean hasValues) {
    this.keys = keys;
    this.namespaced = namespaced;
    this.values = values;
    unboxedKeys = keys != Form.OBJECT;
    unboxedValues = values != Form.OBJECT;
    words = 1 + (unboxedKeys ? 1 : 0) + (unboxedValues ? 1 : 0);
    references =
        (unboxedKeys ? 0 : 1) + (namespaced ? 1 : 0) + (hasValues && !unboxedValues ? 1 : 0);
  }
}
