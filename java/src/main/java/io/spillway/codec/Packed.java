package io.spillway.codec;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * A spilled list or map that has been read for the use of a few elements. Only these are objects,
 * and the others stay bytes. It is never in a hot table.
 */
@Internal
public interface Packed {
  /** After so many uses, the objects that it has gathered must be weighed. */
  int MAX_USES = 8;

  /** How long the collection's record was. */
  int storedBytes();

  /** How often an element has been added or looked up. */
  int uses();

  boolean isEmpty();

  /** Writes the elements, as the codec would for the whole collection. */
  void write(DataOutputSerializer out) throws IOException;

  /** Explains the failure of a serializer. */
  interface Failures {
    /** Returns what to throw. */
    RuntimeException failure(String action, Throwable cause);
  }
}
