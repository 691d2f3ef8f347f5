package io.spillway.jobs.recovery;

/** A kind of snapshot that another backend leaves, and that Spillway takes over. */
enum Source {
  ROCKSDB_INCREMENTAL("rocksdb"),
  ROCKSDB_FULL("rocksdb", "execution.checkpointing.incremental", "false"),
  ROCKSDB_NATIVE_SAVEPOINT("rocksdb"),
  ROCKSDB_WITH_HEAP_TIMERS("rocksdb", "state.backend.rocksdb.timer-service.factory", "HEAP"),
  /** Its files are parts of others, so they are downloaded. */
  ROCKSDB_IN_MERGED_FILES("rocksdb", "execution.checkpointing.file-merging.enabled", "true"),
  ROCKSDB_STATE_V2("rocksdb"),
  ROCKSDB_CHANGELOG("rocksdb"),
  FORST("forst"),
  FORST_STATE_V2("forst"),
  FORST_CHANGELOG("forst"),
  HASHMAP_CHANGELOG("hashmap");

  private final String backend;
  private final String[] setting;

  Source(String backend, String... setting) {
    this.backend = backend;
    this.setting = setting;
  }

  boolean isStateV2() {
    return name().endsWith("V2");
  }

  boolean hasChangelog() {
    return name().endsWith("CHANGELOG");
  }

  boolean isHashmap() {
    return backend.equals("hashmap");
  }

  Settings configure(Settings settings) {
    settings.with("state.backend.type", backend);
    return setting.length == 0 ? settings : settings.with(setting[0], setting[1]);
  }
}
