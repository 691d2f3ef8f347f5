package io.spillway.codec;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;

/**
 * The bytes of a stored value. Flink's Kryo serializer asks for them one by one, and the base class
 * would copy each as an array.
 */
@Internal
public final class ValueInput extends DataInputDeserializer {
  private static final long serialVersionUID = 1L;

  public ValueInput() {}

  public ValueInput(byte[] bytes, int length) {
    super(bytes, 0, length);
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    if (length != 1 || available() == 0) {
      return super.read(target, offset, length);
    }
    target[offset] = readByte();
    return 1;
  }
}
