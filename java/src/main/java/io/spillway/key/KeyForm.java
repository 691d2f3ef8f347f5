package io.spillway.key;

import io.spillway.config.Semantics;
import io.spillway.size.SharedByEntries;
import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Turns the job's keys of one type into a <i>normal form</i>, whose {@code equals} and {@code
 * hashCode} say which keys are the same. Tables, maps and timer queues hold only that form.
 *
 * <p>Keys with the same bytes are always the same. Under {@link Semantics#HASHMAP}, so are keys
 * that are equal as they come back from their bytes, provided that two copies of one key are equal.
 * The form depends on the bytes alone, so it is the same before and after a spill or a restore.
 *
 * <p>For one thread.
 */
@Internal
public final class KeyForm<T> {
  /** The normal form of null, which only a map's key can be. */
  public static final Object NULL = new SharedByEntries() {};

  private static final int BUFFER_BYTES = 64;
  private static final int MAX_KEPT_BUFFER_BYTES = 64 << 10;

  public final TypeSerializer<T> serializer;

  /** Whether every key is its own normal form, and never changes. */
  public final boolean isPlain;

  private final Semantics semantics;
  private final boolean isTuple;
  private final DataInputDeserializer in = new DataInputDeserializer();
  private DataOutputSerializer out = new DataOutputSerializer(BUFFER_BYTES);

  /** The class of key that last proved to be its own normal form. */
  private @Nullable Class<?> plainClass;

  /** Set once equal copies have had different hash codes, which may then also agree by chance. */
  private boolean hashesAreSuspect;

  public KeyForm(TypeSerializer<T> serializer, Semantics semantics) {
    this.serializer = serializer;
    this.semantics = semantics;
    this.isPlain = PlainKeys.allOf(serializer);
    this.isTuple = PlainKeys.areTuples(serializer);
  }

  /** A form for another thread. */
  public KeyForm<T> duplicate() {
    return new KeyForm<>(serializer.duplicate(), semantics);
  }

  /** Whether a key with other bytes may be the same as this one, which is in normal form. */
  public static boolean goesByEquals(Object normal) {
    return normal instanceof SerializedKey && ((SerializedKey) normal).copy != null;
  }

  /** For two normal forms that are equal. */
  public static boolean haveSameBytes(Object first, Object second) {
    return !goesByEquals(first)
        || Arrays.equals(((SerializedKey) first).bytes, ((SerializedKey) second).bytes);
  }

  /** A binary row or string comes back as it is, so whoever keeps one must {@link #copy} it. */
  public Object toNormal(@Nullable T key) throws IOException {
    if (key == null) {
      return NULL;
    } else if (isPlain || key.getClass() == plainClass) {
      return key;
    } else if (isTuple) {
      return serializer.copy(key);
    }
    byte[] bytes = serialize(key);
    return normalOf(bytes, deserialize(bytes), key);
  }

  /** A normal form that shares nothing that can change with this one. */
  @SuppressWarnings("unchecked")
  public Object copy(Object normal) {
    return isPlain || isTuple || normal == NULL || normal instanceof SerializedKey
        ? normal
        : serializer.copy((T) normal);
  }

  /**
   * The key for the job, which may change it.
   *
   * @param copiesBinary false for an operator that leaves binary rows as it finds them
   */
  @SuppressWarnings("unchecked")
  public @Nullable T fromNormal(Object normal, boolean copiesBinary) throws IOException {
    if (normal == NULL) {
      return null;
    } else if (normal instanceof SerializedKey) {
      return deserialize(((SerializedKey) normal).bytes);
    }
    return isTuple || (copiesBinary && !isPlain) ? serializer.copy((T) normal) : (T) normal;
  }

  /**
   * Writes the bytes that the key came with, whether or not the serializer would give them again.
   */
  @SuppressWarnings("unchecked")
  public void write(Object normal, DataOutputSerializer target) throws IOException {
    if (normal instanceof SerializedKey) {
      target.write(((SerializedKey) normal).bytes);
    } else {
      serializer.serialize(normal == NULL ? null : (T) normal, target);
    }
  }

  /** The same bytes, in an array that nobody may change. */
  @SuppressWarnings("unchecked")
  public byte[] bytesOf(Object normal) throws IOException {
    return normal instanceof SerializedKey
        ? ((SerializedKey) normal).bytes
        : serialize(normal == NULL ? null : (T) normal);
  }

  /** Reads a key, in normal form. It may point {@code source} at a copy of what that has left. */
  public Object read(DataInputDeserializer source) throws IOException {
    if (isPlain || isTuple) {
      T key = serializer.deserialize(source);
      return key == null ? NULL : key;
    }
    // Only the serializer can tell where the key ends, and a source cannot go back.
    byte[] rest = new byte[source.available()];
    source.readFully(rest);
    source.setBuffer(rest);
    T key = serializer.deserialize(source);
    if (key != null && key.getClass() == plainClass) {
      return key;
    }
    return normalOf(
        source.available() == 0 ? rest : Arrays.copyOf(rest, source.getPosition()), key, null);
  }

  /** {@code copy} has come back from the bytes. {@code original} has been written to them. */
  private Object normalOf(byte[] bytes, @Nullable T copy, @Nullable T original) throws IOException {
    if (copy == null) {
      return NULL;
    } else if (copy.getClass() == plainClass
        || (PlainKeys.mayBe(copy.getClass(), serializer) && writesAgain(copy, bytes))) {
      plainClass = copy.getClass();
      return copy;
    }
    boolean byEquals = semantics == Semantics.HASHMAP && hasUsableEquals(copy, original, bytes);
    return new SerializedKey(bytes, byEquals ? copy : null);
  }

  /** Some serializers of SQL's take one class and give back another, which they cannot take. */
  private boolean writesAgain(T copy, byte[] bytes) throws IOException {
    try {
      return Arrays.equals(serialize(copy), bytes);
    } catch (ClassCastException e) {
      return false;
    }
  }

  /** An original that equals its copy saves making a second one. */
  private boolean hasUsableEquals(T copy, @Nullable T original, byte[] bytes) throws IOException {
    boolean usable = (original != null && agree(copy, original)) || agree(copy, deserialize(bytes));
    return usable && (!hashesAreSuspect || agree(copy, deserialize(bytes)));
  }

  private boolean agree(T copy, @Nullable T other) {
    try {
      if (other == null || !copy.equals(other)) {
        return false;
      }
      boolean sameHash = copy.hashCode() == other.hashCode();
      hashesAreSuspect |= !sameHash;
      return sameHash;
    } catch (RuntimeException unusable) {
      return false;
    }
  }

  private byte[] serialize(@Nullable T key) throws IOException {
    out.clear();
    serializer.serialize(key, out);
    byte[] bytes = out.getCopyOfBuffer();
    if (bytes.length > MAX_KEPT_BUFFER_BYTES) {
      out = new DataOutputSerializer(BUFFER_BYTES);
    }
    return bytes;
  }

  private @Nullable T deserialize(byte[] bytes) throws IOException {
    in.setBuffer(bytes);
    return serializer.deserialize(in);
  }
}
