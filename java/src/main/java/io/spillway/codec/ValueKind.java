package io.spillway.codec;

import org.apache.flink.annotation.Internal;

/** What the values of a table are. */
@Internal
public enum ValueKind {
  /** One object. */
  VALUE,
  /** An {@code ArrayList}, which may be a chunk of a stored list. */
  LIST,
  /** A {@link HeapMap}. */
  MAP,
  /** A value of a stored map, or {@link ElementCodec#NULL}. */
  ELEMENT;

  public boolean isCollection() {
    return this == LIST || this == MAP;
  }
}
