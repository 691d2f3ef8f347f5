package io.spillway.bridge;

import org.apache.flink.annotation.Internal;

/** What an operation reads of its entry. */
@Internal
public enum Need {
  /** Its value. Of a stored list or map, only the root. */
  ENTRY(0),
  /** What a map has under one key. */
  ELEMENT(1),
  /** The first few dozen elements of a list or a map. */
  ELEMENTS(2);

  /** What Rust calls it. */
  final int code;

  Need(int code) {
    this.code = code;
  }
}
