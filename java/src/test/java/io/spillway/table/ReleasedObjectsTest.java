package io.spillway.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.SpillableOptions;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ReleasedObjectsTest {
  static Stream<Arguments> constants() {
    return Stream.of(
        Arguments.of(Types.BOOLEAN, true),
        Arguments.of(Types.GENERIC(Object.class), true),
        Arguments.of(Types.GENERIC(Object.class), Collections.emptyList()));
  }

  /** They would never be collected. */
  @ParameterizedTest
  @MethodSource("constants")
  void constantsOfTheJvmAreNotTracked(TypeInformation<Object> type, Object constant)
      throws Exception {
    BareBackend bare = new BareBackend(SpillableOptions.Mode.ALWAYS, 1);
    try {
      ListState<Object> state = bare.state(new ListStateDescriptor<>("lists", type));
      for (int key = 0; key < 200; key++) {
        bare.backend.setCurrentKey("key " + key);
        state.addAll(List.of(constant, constant, constant));
        assertThat(state.get()).hasSize(3);
      }
      bare.endRecord();
      long lists =
          (long) BareBackend.field(bare.storage.tables.table(0).released.objects, "trackedObjects");
      assertThat(lists).isBetween(1L, 200L);
    } finally {
      bare.close();
    }
  }
}
