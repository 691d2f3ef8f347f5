package io.spillway.benchmark.keyed;

import io.spillway.jobs.harness.Words;
import java.io.IOException;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.TimerService;

/** Reads a POJO, changes some of its fields in place, and writes it back. */
@SuppressWarnings("NullAway.Init") // State is declared before any record comes.
final class Profiles extends StateFunction {
  private static final long serialVersionUID = 1L;

  private transient ValueState<Profile> state;

  Profiles(int keys) {
    super(keys);
  }

  @Override
  void declare(RuntimeContext context) {
    state = context.getState(new ValueStateDescriptor<>("profile", Types.POJO(Profile.class)));
  }

  @Override
  void fill(Access access, TimerService timers) throws IOException {
    Profile profile = new Profile();
    profile.name = Words.spell(~access.step, Words.MIN_LETTERS);
    profile.city = Words.spell(access.step % 1000, Words.MIN_LETTERS);
    profile.lastSeen = access.step;
    profile.level = access.key.hashCode();
    state.update(profile);
  }

  @Override
  void access(Access access, TimerService timers) throws IOException {
    Profile profile = state.value();
    checksum.add(profile.lastSeen + profile.visits + profile.level + (long) profile.spent);
    profile.visits++;
    profile.lastSeen = access.step;
    profile.spent += (double) (access.step & 0xFF);
    state.update(profile);
  }
}
