package io.spillway.retention;

import io.spillway.codec.ValueCodec;
import io.spillway.codec.ValueInput;
import io.spillway.limits.Failures;
import java.io.IOException;
import java.util.Arrays;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** Tells whether one state's objects have changed, by their bytes. For the task thread. */
@Internal
public final class ValueComparer {
  private static final int BUFFER_BYTES = 256;
  private static final int MAX_KEPT_BUFFER_BYTES = 64 << 10;

  final ValueCodec<Object> values;
  private final Failures failures;
  private final CRC32C high = new CRC32C();
  private final CRC32 low = new CRC32();
  private DataOutputSerializer out = new DataOutputSerializer(BUFFER_BYTES);

  @SuppressWarnings("unchecked")
  public ValueComparer(ValueCodec<?> values, Failures failures) {
    this.values = (ValueCodec<Object>) values;
    this.failures = failures;
  }

  /** Differs if the element has changed, and may differ otherwise. */
  long digestOfElement(Object element) {
    failures.activity.setSerializing(true);
    try {
      values.elementSerializer.serialize(element, cleared());
      return digest();
    } catch (Throwable e) {
      throw failures.failure("serialize a value", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  long digestOf(Object value) {
    write(value);
    return digest();
  }

  byte[] bytesOf(Object value) {
    write(value);
    return out.getCopyOfBuffer();
  }

  /** Null if the value cannot be serialized, which matters only once it has to be. */
  public byte @Nullable [] tryBytesOf(Object value) {
    try {
      values.write(value, cleared());
      return out.getCopyOfBuffer();
    } catch (IOException | RuntimeException e) {
      return null;
    } catch (Error e) {
      throw failures.failure("serialize a value", e);
    }
  }

  /**
   * True only if the value is certainly not the one that had these bytes. A serializer need not
   * give the same bytes twice, so both are written anew, the old one before and after the other.
   */
  public boolean differs(byte[] oldBytes, Object value) {
    if (values.isEmpty(value)) {
      return true;
    }
    byte[] newBytes = bytesOf(value);
    if (Arrays.equals(oldBytes, newBytes)) {
      return false;
    }
    Object old = read(oldBytes);
    Object now = read(newBytes);
    byte[] first = bytesOf(old);
    return !Arrays.equals(first, bytesOf(now)) && Arrays.equals(first, bytesOf(read(oldBytes)));
  }

  private Object read(byte[] bytes) {
    failures.activity.setSerializing(true);
    try {
      return values.read(new ValueInput(bytes, bytes.length));
    } catch (Throwable e) {
      throw failures.failure("deserialize a value", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  private void write(Object value) {
    failures.activity.setSerializing(true);
    try {
      values.write(value, cleared());
    } catch (Throwable e) {
      throw failures.failure("serialize a value", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  private DataOutputSerializer cleared() {
    if (out.getSharedBuffer().length > MAX_KEPT_BUFFER_BYTES) {
      out = new DataOutputSerializer(BUFFER_BYTES);
    }
    out.clear();
    return out;
  }

  /** Two polynomials that the processor computes make one check of 64 bits. */
  private long digest() {
    high.reset();
    low.reset();
    high.update(out.getSharedBuffer(), 0, out.length());
    low.update(out.getSharedBuffer(), 0, out.length());
    return high.getValue() << 32 | low.getValue();
  }
}
