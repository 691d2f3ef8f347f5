package io.spillway.foreign;

import java.io.IOException;
import java.io.InputStream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.core.memory.DataOutputSerializer;

/** Reads objects from a stream that has no lengths, for the sake of their bytes. */
final class Recorder {
  /** For what need not be recorded. */
  final DataInputViewStreamWrapper plain;

  private final DataInputViewStreamWrapper recording;
  private DataOutputSerializer tape = new DataOutputSerializer(1);

  Recorder(InputStream source) {
    plain = new DataInputViewStreamWrapper(source);
    recording =
        new DataInputViewStreamWrapper(
            new InputStream() {
              @Override
              public int read() throws IOException {
                int next = source.read();
                if (next >= 0) {
                  tape.write(next);
                }
                return next;
              }

              @Override
              public int read(byte[] into, int offset, int length) throws IOException {
                int count = source.read(into, offset, length);
                tape.write(into, offset, Math.max(0, count));
                return count;
              }
            });
  }

  /** Adds the bytes of the next object to {@code out}, and returns their count. */
  int copy(TypeSerializer<?> serializer, DataOutputSerializer out) throws IOException {
    int start = out.length();
    tape = out;
    serializer.deserialize(recording);
    return out.length() - start;
  }
}
