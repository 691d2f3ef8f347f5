package io.spillway.jobs.wordcount;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import java.util.Map;

/** The size of the tests whose state, even when serialized, is over three times their heap. */
final class Large {
  static final int HEAP_MEGABYTES = 96;
  static final int MANAGED_MEGABYTES = 48;
  static final int WORDS = 1_600_000;
  static final int LETTERS = 200;
  static final Script SCRIPT = new Script(WORDS, LETTERS, 1);

  private Large() {}

  static EmbeddedJob embed(Map<String, String> settings) throws Exception {
    return WordCount.embed(SCRIPT, Backend.SPILLWAY, MANAGED_MEGABYTES, settings);
  }
}
