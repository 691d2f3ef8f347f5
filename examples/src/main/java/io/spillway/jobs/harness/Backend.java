package io.spillway.jobs.harness;

import java.util.Arrays;
import java.util.Locale;

/** The state backends that the jobs run on. */
public enum Backend {
  SPILLWAY("io.spillway.SpillableStateBackendFactory"),
  HASHMAP("hashmap"),
  ROCKSDB("rocksdb");

  private final String type;

  Backend(String type) {
    this.type = type;
  }

  /** Finds a backend by the name that {@link #toString} gives it. */
  public static Backend named(String name) {
    for (Backend backend : values()) {
      if (backend.toString().equals(name)) {
        return backend;
      }
    }
    throw new IllegalArgumentException(
        "No backend is named '" + name + "'. Choose from " + Arrays.toString(values()));
  }

  /** Returns the value of {@code state.backend.type} that selects this backend. */
  public String type() {
    return type;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
