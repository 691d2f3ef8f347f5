package io.spillway.benchmark.runner;

/** What Spillway's rate is divided by. */
public enum Peer {
  HASHMAP("`hashmap`"),

  /** Whichever of the disk backends has the highest median rate in a scenario. */
  BEST_DISK("the best disk backend");

  final String title;

  Peer(String title) {
    this.title = title;
  }
}
