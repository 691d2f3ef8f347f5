package io.spillway.key;

import static org.apache.flink.util.Preconditions.checkNotNull;

import io.spillway.config.Semantics;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.InternalKeyContext;
import org.jspecify.annotations.Nullable;

/** The backend's current key in normal form, and its key group. For the task thread. */
@Internal
public final class KeyScope<K> {
  public final Semantics semantics;
  public final KeyGroups groups;

  private final InternalKeyContext<K> context;
  private final KeyForm<K> form;
  private final int firstGroup;

  /** Null until it is needed. A plain key has none. */
  private @Nullable Object normal;

  public KeyScope(InternalKeyContext<K> context, TypeSerializer<K> keys, Semantics semantics) {
    this.semantics = semantics;
    this.context = context;
    this.form = new KeyForm<>(keys.duplicate(), semantics);
    this.firstGroup = context.getKeyGroupRange().getStartKeyGroup();
    this.groups = new KeyGroups(context.getKeyGroupRange(), context.getNumberOfKeyGroups());
  }

  /** Follows each change of the context's key. The job may change that object from then on. */
  public void keyChanged() {
    if (form.isPlain) {
      return;
    }
    normal = null;
    try {
      normal = form.serializer.isImmutableType() ? null : form.toNormal(context.getCurrentKey());
    } catch (IOException | RuntimeException e) {
      // It fails again if state is used under this key, and the error can then name that state.
      normal = null;
    }
  }

  /** The key as the job gave it. */
  public K key() {
    return checkNotNull(context.getCurrentKey(), "Keyed state was used where no key is set.");
  }

  /** Whether this very object is the current key. */
  public boolean isCurrent(Object key) {
    return key == context.getCurrentKey();
  }

  public Object normalKey() throws IOException {
    if (form.isPlain) {
      return key();
    } else if (normal == null || normal == KeyForm.NULL) {
      normal = form.toNormal(key());
    }
    return normal;
  }

  /** The position of the current key group in the backend's range. */
  public int group() {
    return context.getCurrentKeyGroupIndex() - firstGroup;
  }
}
