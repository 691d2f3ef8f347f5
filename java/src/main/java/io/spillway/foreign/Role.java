package io.spillway.foreign;

import org.apache.flink.annotation.Internal;

/**
 * What a serializer is for, by its name in Flink's header. Flink's own list of them differs by
 * version.
 */
@Internal
public enum Role {
  KEY_SERIALIZER,
  NAMESPACE_SERIALIZER,
  VALUE_SERIALIZER,
  /** The keys of a map of State V2. */
  USER_KEY_SERIALIZER
}
