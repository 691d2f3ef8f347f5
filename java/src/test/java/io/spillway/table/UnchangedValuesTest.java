package io.spillway.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.SpillableOptions;
import io.spillway.hot.Stamps;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A spilled value that the job could have changed goes back to the store only if it has. */
class UnchangedValuesTest {
  private BareBackend bare;
  private ValueState<byte[]> state;

  @BeforeEach
  void spillOneValue() throws Exception {
    bare = new BareBackend(SpillableOptions.Mode.ALWAYS, 1);
    state = bare.state(new ValueStateDescriptor<>("bytes", BytePrimitiveArraySerializer.INSTANCE));
    bare.backend.setCurrentKey("key");
    state.update(new byte[] {1});
    bare.endRecord();
  }

  @AfterEach
  void stop() throws Exception {
    bare.close();
  }

  @Test
  @SuppressWarnings("unchecked")
  void anUnchangedValueLeavesTheStoreAlone() throws Exception {
    var table = (StateTable<byte[]>) bare.storage.tables.table(0);
    assertThat(state.value()).containsExactly(1);

    Entry entry = table.keys.entry(table.partitions.get(0), 0, "key", VoidNamespace.INSTANCE);
    table.spilled.write(entry, new byte[] {9}, Stamps.NONE);

    bare.endRecord();
    // A read through the state would get the job's own object back.
    assertThat(table.spilled.peek(entry, table.codec)).containsExactly(9);
  }

  @Test
  @SuppressWarnings("unchecked")
  void anUnchangedListLeavesTheStoreAloneAndAChangedOneDoesNot() throws Exception {
    ListState<Long> list = bare.state(new ListStateDescriptor<>("list", LongSerializer.INSTANCE));
    var table = (StateTable<List<Long>>) bare.storage.tables.table(1);
    Entry entry = table.keys.entry(table.partitions.get(0), 0, "key", VoidNamespace.INSTANCE);
    list.addAll(List.of(1L, 2L));
    bare.endRecord();

    ((List<Long>) list.get()).remove(0);
    bare.endRecord();
    assertThat(table.spilled.peek(entry, table.codec)).containsExactly(2L);

    assertThat(list.get()).containsExactly(2L);
    table.spilled.write(entry, List.of(9L), Stamps.NONE);
    bare.endRecord();
    assertThat(table.spilled.peek(entry, table.codec)).containsExactly(9L);
  }

  @Test
  void aChangeInPlaceIsStored() throws Exception {
    state.value()[0] = 2;
    assertThat(stored()).containsExactly(2);
  }

  @Test
  void aChangeThatIsUndoneAfterItWasWrittenIsStoredToo() throws Exception {
    byte[] held = state.value();
    held[0] = 2;
    bare.storage.tables.flush(false);
    held[0] = 1;
    assertThat(stored()).containsExactly(1);
  }

  @Test
  void copiesAreRareWhileValuesChangeAndResumeOnceTheyDoNot() {
    UnchangedWriteFilter unchanged = new UnchangedWriteFilter();
    assertThat(IntStream.range(0, 3100).filter(read -> unchanged.wantsCopy())).hasSize(100);

    int copies = 0;
    for (int read = 0; read < 3100; read++) {
      if (unchanged.wantsCopy()) {
        copies++;
        unchanged.noteUnchanged();
      }
    }
    assertThat(copies).isEqualTo(3100);
  }

  private byte[] stored() throws Exception {
    bare.endRecord();
    return state.value();
  }
}
