package io.spillway.state;

import static org.apache.flink.util.Preconditions.checkNotNull;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.InternalKeyContext;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.util.Preconditions;

/** The backend's current key, and where its key group lies in the backend's range. */
@Internal
public final class KeyScope<K> {
  private final InternalKeyContext<K> context;
  private final int firstGroup;

  public KeyScope(InternalKeyContext<K> context) {
    this.context = context;
    this.firstGroup = context.getKeyGroupRange().getStartKeyGroup();
  }

  K key() {
    return checkNotNull(context.getCurrentKey(), "Keyed state was used where no key is set.");
  }

  int group() {
    return context.getCurrentKeyGroupIndex() - firstGroup;
  }

  int groupOf(K key) {
    int keyGroup = KeyGroupRangeAssignment.assignToKeyGroup(key, context.getNumberOfKeyGroups());
    Preconditions.checkArgument(
        context.getKeyGroupRange().contains(keyGroup),
        "Key group %s belongs to another subtask.",
        keyGroup);
    return keyGroup - firstGroup;
  }
}
