package io.spillway.conformance;

/** Which peer a drawn job is right on, and how the job comes to Spillway. */
enum Past {
  /** It starts without state, and sets no option. */
  FRESH_FROM_HASHMAP(Peer.HASHMAP),
  /** The same, so the job may rely on RocksDB only where RocksDB decides for all jobs. */
  FRESH_FROM_ROCKSDB(Peer.ROCKSDB),
  /** It starts from RocksDB's canonical savepoint, and sets no option. */
  ROCKSDB_SAVEPOINT(Peer.ROCKSDB),
  /** It starts without state, and sets {@code values: copied}. */
  VALUES_COPIED(Peer.ROCKSDB);

  final Peer peer;

  Past(Peer peer) {
    this.peer = peer;
  }
}
