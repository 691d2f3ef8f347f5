package io.spillway.alias;

import io.spillway.size.ObjectSizer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What the states of one backend know together of the job's objects. */
@Internal
public final class Aliases {
  final RecentWrites writes = new RecentWrites();
  final Handouts handouts = new Handouts();
  final ObjectParts parts = new ObjectParts();
  final ObjectSizer sizer = new ObjectSizer();

  private final List<StateAliases<?>> states = new ArrayList<>();

  void add(StateAliases<?> state) {
    states.add(state);
  }

  /** The last place to which this very object was written, if that is still known. */
  @Nullable Place lastWriteOf(Object object) {
    Place recent = writes.find(object);
    for (int i = 0; recent == null && i < states.size(); i++) {
      Place last = states.get(i).lastWrite;
      recent = last != null && last.object == object ? last : null;
    }
    return recent;
  }
}
