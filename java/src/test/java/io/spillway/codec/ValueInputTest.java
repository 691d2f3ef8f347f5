package io.spillway.codec;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ValueInputTest {
  @Test
  void readsEndWhereTheValueDoes() throws Exception {
    ValueInput in = new ValueInput();
    in.setBuffer(new byte[] {9, 1, 2, -3, 9}, 1, 3);
    byte[] target = new byte[5];
    int[] counts = {
      in.read(target, 0, 2), in.read(target, 2, 0), in.read(target, 3, 1), in.read(target, 4, 1)
    };
    assertThat(counts).containsExactly(2, 0, 1, -1);
    assertThat(target).containsExactly(1, 2, 0, -3, 0);
  }
}
