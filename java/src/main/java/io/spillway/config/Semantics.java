package io.spillway.config;

import org.apache.flink.annotation.Internal;

/** Whose answers a backend gives where those of Flink's two backends differ. */
@Internal
public enum Semantics {
  /** State holds the job's own objects, and equal keys are the same key. */
  HASHMAP("shared"),
  /** State holds what was written, and keys are the same only if their bytes are. */
  ROCKSDB("copied");

  /** The entry that names the semantics in the options of each state's meta info. */
  public static final String META_INFO_OPTION = "spillway.values";

  /** Its name in the option {@code values}, and in snapshots. */
  public final String values;

  Semantics(String values) {
    this.values = values;
  }
}
