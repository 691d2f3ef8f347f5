package io.spillway.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.SpillableOptions;
import io.spillway.bridge.Selection;
import io.spillway.snapshot.FrozenView;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A task that is short of heap, beside a snapshot's reader that never lets go of the view. */
@Timeout(60)
class ParkingTest {
  private static final int KEY_GROUPS = 8;

  private BareBackend bare;
  private FrozenView view;
  private final FutureTask<Long> parking =
      new FutureTask<>(() -> bare.storage.views.parkOneBatch());
  private final Thread task = new Thread(parking);

  @BeforeEach
  void freeze() throws Exception {
    bare = new BareBackend(SpillableOptions.Mode.NEVER, KEY_GROUPS);
    for (int key = 0; key < 1000; key++) {
      bare.backend.setCurrentKey("key " + key);
      bare.state(new ValueStateDescriptor<>("value", Types.STRING)).update("value " + key);
    }
    view = bare.storage.views.freezeEntries(List.of(0), Selection.ALL);
  }

  @AfterEach
  void stop() throws Exception {
    task.join();
    view.close();
    bare.close();
  }

  @Test
  void theTaskParksBeforeTheReadersNextBatch() throws Exception {
    synchronized (view) {
      task.start();
      while (task.getState() != Thread.State.BLOCKED) {
        Thread.sleep(1);
      }
      assertThat(view.next(0, 0)).isNotNull();
      assertThat(parking.get(30, TimeUnit.SECONDS)).isPositive();
    }
  }

  @Test
  void theTaskDoesNotWaitOnceNoObjectIsLeft() throws Exception {
    synchronized (view) {
      for (int group = 0; group < KEY_GROUPS; ) {
        group += view.next(0, group) == null ? 1 : 0;
      }
      task.start();
      assertThat(parking.get(30, TimeUnit.SECONDS)).isNegative();
    }
  }
}
