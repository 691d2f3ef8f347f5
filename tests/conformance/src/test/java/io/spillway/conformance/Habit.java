package io.spillway.conformance;

import static io.spillway.conformance.Past.FRESH_FROM_HASHMAP;
import static io.spillway.conformance.Past.FRESH_FROM_ROCKSDB;
import static io.spillway.conformance.Past.ROCKSDB_SAVEPOINT;
import static io.spillway.conformance.Past.VALUES_COPIED;

import java.util.List;

/** What a drawn job relies on beyond plain reads and writes, and the pasts that make that right. */
enum Habit {
  /** Nothing but its types of keys. */
  NONE(
      StateKind.ALL,
      FRESH_FROM_HASHMAP,
      FRESH_FROM_HASHMAP,
      FRESH_FROM_HASHMAP,
      FRESH_FROM_ROCKSDB,
      FRESH_FROM_ROCKSDB,
      ROCKSDB_SAVEPOINT),
  /** Refills one object for its stream keys, one for its namespaces and one for its map keys. */
  REUSES_KEYS(StateKind.ALL, FRESH_FROM_ROCKSDB, FRESH_FROM_ROCKSDB, VALUES_COPIED),
  /** Refills one object for all that it stores. */
  REFILLS_VALUE(StateKind.OF_OBJECTS, FRESH_FROM_ROCKSDB, FRESH_FROM_ROCKSDB, ROCKSDB_SAVEPOINT),
  /** Stores one element in several windows, where reducing later adds into it. */
  SLIDES_WINDOWS(StateKind.OF_OBJECTS, FRESH_FROM_ROCKSDB, FRESH_FROM_ROCKSDB),
  /** Takes a map's order for granted, and stops iterating early. */
  STOPS_EARLY(List.of(StateKind.MAP), FRESH_FROM_ROCKSDB, VALUES_COPIED),
  /** Calls a MapState's put and remove while it iterates. */
  WRITES_WHILE_ITERATING(List.of(StateKind.MAP), FRESH_FROM_ROCKSDB, ROCKSDB_SAVEPOINT),
  /** Changes what it has read in this record. Hashmap keeps that change, and RocksDB does not. */
  CHANGES_WHAT_IT_READ(
      StateKind.OF_OBJECTS, FRESH_FROM_HASHMAP, FRESH_FROM_HASHMAP, ROCKSDB_SAVEPOINT),
  /** The same for what it has just written. */
  CHANGES_WHAT_IT_WROTE(StateKind.OF_OBJECTS, FRESH_FROM_HASHMAP, ROCKSDB_SAVEPOINT, VALUES_COPIED),
  /** Keeps objects in a field, and changes them in later records. */
  HOLDS_OBJECTS(StateKind.OF_OBJECTS, FRESH_FROM_HASHMAP, FRESH_FROM_HASHMAP),
  /** Adds to a list before it reads what get() returned. Only hashmap shows the additions there. */
  ADDS_AFTER_GET(List.of(StateKind.LIST), FRESH_FROM_HASHMAP, ROCKSDB_SAVEPOINT, VALUES_COPIED),
  /** Uses equal keys whose bytes differ: one entry on hashmap, and two on RocksDB. */
  VARIES_KEY_BYTES(
      StateKind.ALL, FRESH_FROM_HASHMAP, FRESH_FROM_HASHMAP, ROCKSDB_SAVEPOINT, VALUES_COPIED);

  final List<StateKind> states;

  /** One that is listed twice is drawn twice as often. */
  final List<Past> pasts;

  Habit(List<StateKind> states, Past... pasts) {
    this.states = states;
    this.pasts = List.of(pasts);
  }

  /**
   * RocksDB's iterator would delete a key that it has cached as expired, and that was put again.
   * And what get() shows of later additions depends on whether an expired list is still there.
   */
  boolean survivesExpiry() {
    return this != WRITES_WHILE_ITERATING && this != ADDS_AFTER_GET;
  }

  /** Hashmap's TTL cleanup replaces a collection and its elements by copies, at any access. */
  boolean survivesCleanupOnHashmap() {
    return this != CHANGES_WHAT_IT_WROTE && this != HOLDS_OBJECTS && this != ADDS_AFTER_GET;
  }
}
