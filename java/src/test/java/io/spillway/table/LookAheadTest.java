package io.spillway.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.Test;

class LookAheadTest {
  private static final Long WINDOW = 7L;

  private final LookAhead lookAhead = new LookAhead();
  private final List<String> prefetched = new ArrayList<>();
  private final LookAhead.Member left = state("left", LongSerializer.INSTANCE);
  private final LookAhead.Member right = state("right", LongSerializer.INSTANCE);
  private final LookAhead.Member plain = state("plain", VoidNamespaceSerializer.INSTANCE);
  private final LookAhead.Member other = state("other", StringSerializer.INSTANCE);
  private final LookAhead.Member timers = lookAhead.join(LongSerializer.INSTANCE, null);
  private int record;

  @Test
  void firstAccessStartsTheReadsOfTheStatesThatUsuallyFollow() {
    for (int key = 0; key < 10; key++) {
      use(key, left, right);
      right.noteScan();
      plain.noteAccess(record, 0, key, WINDOW);
      other.noteAccess(record, 0, key, "another kind of namespace");
      use(key, right);
    }
    prefetched.clear();

    use(10, right);
    use(11, left);

    assertThat(prefetched).containsExactly("right 11 7 ELEMENTS", "plain 11 VoidNamespace ENTRY");
  }

  @Test
  void stateThatSeldomFollowsIsLeftAloneAndOneThatHasStoppedIsForgotten() {
    for (int key = 0; key < 100; key++) {
      use(key, left, key % 10 == 0 ? plain : right);
    }
    assertThat(prefetched).isNotEmpty().allMatch(it -> it.startsWith("right"));

    for (int key = 0; key < 20; key++) {
      use(key, left);
    }

    assertThat(left.hasFollowers()).isFalse();
  }

  @Test
  void timerLeadsThoughItsOperatorSetsItsKeyAgain() {
    for (int key = 0; key < 10; key++) {
      timers.noteFiring(key);
      use(key, left, right);
    }

    timers.prefetchFollowers(0, 10, WINDOW, 0);

    assertThat(prefetched).containsExactly("left 10 7 ENTRY", "right 10 7 ENTRY");
  }

  @Test
  void timerThatUsesNoStateIsNotCreditedWithTheNextRecords() {
    for (int key = 0; key < 10; key++) {
      timers.noteFiring(key);
      use(key + 100, left);
    }

    assertThat(timers.hasFollowers()).isFalse();
  }

  private void use(int key, LookAhead.Member... states) {
    record++;
    for (LookAhead.Member state : states) {
      state.noteAccess(record, 0, key, WINDOW);
    }
  }

  private LookAhead.Member state(String name, TypeSerializer<?> namespaces) {
    return lookAhead.join(
        namespaces,
        (group, key, namespace, need, round) ->
            prefetched.add(name + " " + key + " " + namespace + " " + need));
  }
}
