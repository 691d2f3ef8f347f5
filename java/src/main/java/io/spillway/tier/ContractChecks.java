package io.spillway.tier;

import io.spillway.codec.KeyCodec;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.Consumer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sampled checks of the two rules that make results independent of spilling. Each warns once for a
 * state, and neither ever fails a job or logs its data.
 */
final class ContractChecks {
  private static final Logger LOG = LoggerFactory.getLogger(ContractChecks.class);
  private static final int INTERVAL = 4096;

  /** How many writes after a sampled one are compared with it. */
  private static final int WRITES_COMPARED = 8;

  private final String stateName;
  private final Consumer<String> warnings;
  private boolean keysWarned;
  private int keysUntilCheck;
  private boolean sharingWarned;
  private int writes;
  private @Nullable Object sampledValue;
  private int sampledKeyHash;

  ContractChecks(String stateName) {
    this(stateName, LOG::warn);
  }

  ContractChecks(String stateName, Consumer<String> warnings) {
    this.warnings = warnings;
    this.stateName = stateName;
  }

  /** The heap finds a key by {@code equals} and the store by its bytes, so the two must agree. */
  <K, N> void keySpills(K key, N namespace, byte[] bytes, KeyCodec<K, N> codec) {
    if (--keysUntilCheck >= 0 || keysWarned) {
      return;
    }
    keysUntilCheck = INTERVAL;
    Object suspect;
    try {
      suspect = findSuspect(key, namespace, bytes, codec);
    } catch (IOException | RuntimeException e) {
      suspect = key;
    }
    if (suspect != null) {
      keysWarned = true;
      warnings.accept(
          String.format(
              "State '%s' has keys or namespaces of %s whose equals, hashCode and serialized bytes"
                  + " disagree, so entries may be missed once they spill. Derive equals and"
                  + " hashCode from exactly the serialized fields, or key by a String or a number.",
              stateName, suspect.getClass().getTypeName()));
    }
  }

  /** A change to an object that several keys hold would reach only those still on the heap. */
  @SuppressWarnings("ReferenceEquality")
  void valueWritten(Object key, Object value) {
    int sinceSample = writes++ & (INTERVAL - 1);
    if (sinceSample > WRITES_COMPARED || sharingWarned) {
      return;
    }
    if (sinceSample == 0) {
      sampledValue = value;
      sampledKeyHash = key.hashCode();
    } else if (value == sampledValue && key.hashCode() != sampledKeyHash) {
      sharingWarned = true;
      warnings.accept(
          String.format(
              "State '%s' holds one mutable %s under several keys. If the job changes that object,"
                  + " results depend on what has spilled. Store a new object for each key, or set"
                  + " state.backend.spillable.values to copied.",
              stateName, value.getClass().getTypeName()));
    }
    if (sinceSample == WRITES_COMPARED || sharingWarned) {
      sampledValue = null;
    }
  }

  private static <K, N> @Nullable Object findSuspect(
      K key, N namespace, byte[] bytes, KeyCodec<K, N> codec) throws IOException {
    DataInputDeserializer in = new DataInputDeserializer(bytes);
    K keyCopy = codec.readKey(in);
    N namespaceCopy = codec.readNamespace(in);
    if (!agree(namespace, namespaceCopy)) {
      return namespace;
    }
    DataOutputSerializer again = new DataOutputSerializer(bytes.length + 1);
    codec.write(keyCopy, namespaceCopy, again);
    return agree(key, keyCopy) && Arrays.equals(bytes, again.getCopyOfBuffer()) ? null : key;
  }

  private static boolean agree(Object original, Object copy) {
    return original.equals(copy) && original.hashCode() == copy.hashCode();
  }
}
