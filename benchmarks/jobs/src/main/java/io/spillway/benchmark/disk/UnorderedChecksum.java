package io.spillway.benchmark.disk;

import io.spillway.benchmark.runner.Checksum;
import io.spillway.jobs.harness.Words;
import java.util.HashMap;
import java.util.Map;

/**
 * A checksum of numbered values that come in any order. They are summed in blocks, and a block
 * counts once it and all before it are complete.
 */
final class UnorderedChecksum {
  static final int BLOCK_VALUES = 1024;

  private final Checksum series = new Checksum("blocks");
  private final Map<Long, Block> open = new HashMap<>();
  private long first;

  /** Each number from 0 on must come once. */
  void add(long number, long value) {
    Block block = open.computeIfAbsent(number / BLOCK_VALUES, position -> new Block());
    block.sum += Words.scramble(Words.scramble(number) + value);
    block.values++;
    for (Block next = open.get(first); next != null && next.values == BLOCK_VALUES; ) {
      series.add(next.sum);
      open.remove(first++);
      next = open.get(first);
    }
  }

  private static final class Block {
    long sum;
    int values;
  }
}
