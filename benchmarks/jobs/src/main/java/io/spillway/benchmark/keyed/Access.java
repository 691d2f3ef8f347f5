package io.spillway.benchmark.keyed;

/** The record: a key, and the number of the source's step that made it. */
final class Access {
  final String key;
  final long step;

  Access(String key, long step) {
    this.key = key;
    this.step = step;
  }
}
