package io.spillway.table;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.key.KeyForm;
import io.spillway.limits.Failures;
import io.spillway.limits.Limit;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** One state's serializers, for one thread. A failure names the state and stops the backend. */
@Internal
public final class GuardedCodec<V> {
  private static final int BUFFER_BYTES = 256;
  private static final int MAX_KEPT_BUFFER_BYTES = 64 << 10;

  public final KeyCodec keys;
  public final ValueCodec<V> values;
  public final Sharing sharing;
  public final Failures failures;

  private final DataInputDeserializer in = new DataInputDeserializer();
  private DataOutputSerializer shortBuffer = new DataOutputSerializer(BUFFER_BYTES);

  /** The buffer of the last long value, which serves the next ones until the collector takes it. */
  private WeakReference<DataOutputSerializer> longBuffer = new WeakReference<>(null);

  public GuardedCodec(KeyCodec keys, ValueCodec<V> values, Sharing sharing, Failures failures) {
    this.keys = keys;
    this.values = values;
    this.sharing = sharing;
    this.failures = failures;
  }

  /** Whether state holds the job's own elements, and the job can change them. */
  public boolean sharesMutableElements() {
    return sharing == Sharing.SHARED && !values.elementSerializer.isImmutableType();
  }

  /** An empty buffer, which is the caller's until its next call of any method. */
  public DataOutputSerializer buffer() {
    trimBuffer();
    DataOutputSerializer roomy = longBuffer.get();
    DataOutputSerializer out = roomy != null ? roomy : shortBuffer;
    out.clear();
    return out;
  }

  /** Whether what a buffer has from {@code start} on is what was read. */
  public static boolean isUnchanged(
      DataOutputSerializer out, int start, byte @Nullable [] readBytes) {
    return readBytes != null
        && Arrays.equals(
            out.getSharedBuffer(), start, out.length(), readBytes, 0, readBytes.length);
  }

  /** Lets go of the room that a long value took. */
  public void trimBuffer() {
    if (shortBuffer.getSharedBuffer().length > MAX_KEPT_BUFFER_BYTES) {
      longBuffer = new WeakReference<>(shortBuffer);
      shortBuffer = new DataOutputSerializer(BUFFER_BYTES);
    }
  }

  /** The result is the caller's until its next call of any method. */
  public DataOutputSerializer serializeKey(Object key, Object namespace) {
    failures.activity.setSerializing(true);
    try {
      keys.write(key, namespace, keyBuffer());
      return shortBuffer;
    } catch (Throwable e) {
      throw failures.failure("serialize a key", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  /** The same, but null if that fails, which matters only once the key has to be serialized. */
  public @Nullable DataOutputSerializer tryKey(Object key, Object namespace) {
    try {
      keys.write(key, namespace, keyBuffer());
      return shortBuffer;
    } catch (IOException | RuntimeException e) {
      return null;
    } catch (Error e) {
      throw failures.failure("serialize a key", e);
    }
  }

  /** Fills the {@link #buffer} with a prefix and then the value. */
  public DataOutputSerializer serialize(byte[] prefix, V value) {
    failures.activity.setSerializing(true);
    try {
      DataOutputSerializer out = buffer();
      out.write(prefix);
      values.write(value, out);
      Limit.checkRecordValue(out.length() - prefix.length);
      return out;
    } catch (Throwable e) {
      throw failures.failure("serialize a value", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  /** Flink's SQL operators never change a key that they have handed in. */
  public Object ownKey(Object key) {
    return own(keys.keys, key);
  }

  public Object ownNamespace(Object namespace) {
    return own(keys.namespaces, namespace);
  }

  /** The same for any other key of the state's. */
  public Object own(KeyForm<?> form, Object key) {
    return sharing == Sharing.WRITTEN_BACK ? key : copyKey(form, key);
  }

  /**
   * Null if the value cannot be copied, which a job that never changes it in place need not know.
   */
  public @Nullable V tryCopy(V value) {
    failures.activity.setSerializing(true);
    try {
      return values.copy(value);
    } catch (RuntimeException e) {
      return null;
    } catch (Error e) {
      throw failures.failure("copy a value", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  V copy(V value) {
    failures.activity.setSerializing(true);
    try {
      return values.copy(value);
    } catch (Throwable e) {
      throw failures.failure("copy a value", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  V read(DataInputDeserializer bytes) {
    failures.activity.setSerializing(true);
    try {
      return values.read(bytes);
    } catch (Throwable e) {
      throw failures.failure("deserialize a value", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  EntryKey readKey(byte[] bytes) {
    failures.activity.setSerializing(true);
    try {
      in.setBuffer(bytes);
      return new EntryKey(keys.readKey(in), keys.readNamespace(in));
    } catch (Throwable e) {
      throw failures.failure("deserialize a key", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  /** Zero if the value cannot be serialized, which matters only once it has to be. */
  long estimateBytes(V value) {
    try {
      return values.estimateBytes(value, new DataOutputSerializer(BUFFER_BYTES));
    } catch (IOException | RuntimeException e) {
      return 0;
    } catch (Error e) {
      throw failures.failure("measure a value", e);
    }
  }

  private DataOutputSerializer keyBuffer() {
    trimBuffer();
    shortBuffer.clear();
    return shortBuffer;
  }

  private Object copyKey(KeyForm<?> form, Object key) {
    try {
      return form.copy(key);
    } catch (Throwable e) {
      throw failures.failure("copy a key", e);
    }
  }
}
