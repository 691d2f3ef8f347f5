package io.spillway.conformance;

import org.apache.flink.configuration.Configuration;

/** The backends that jobs come from. */
enum Peer {
  HASHMAP,
  ROCKSDB;

  Configuration config() {
    return this == HASHMAP ? Backends.hashmap() : Backends.rocksdb();
  }
}
