package io.spillway.codec;

import org.apache.flink.annotation.Internal;

/** What the values of a table are. */
@Internal
public enum ValueKind {
  /** One object. */
  VALUE,
  /** An {@code ArrayList} or a {@link Head}. The chunks of large lists are of this kind too. */
  LIST,
  /** A map or a {@link Head}. */
  MAP,
  /** A value of a large map, or {@link ElementCodec#NULL}. */
  ELEMENT;

  public boolean isCollection() {
    return this == LIST || this == MAP;
  }
}
