package io.spillway.conformance;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/** Stores a number as an int or as a long, and migrates from either to the other. */
public final class NumberSerializer extends TypeSerializerSingleton<Long> {
  private static final long serialVersionUID = 1L;

  private final boolean wide;

  NumberSerializer(boolean wide) {
    this.wide = wide;
  }

  @Override
  public void serialize(Long number, DataOutputView out) throws IOException {
    if (wide) {
      out.writeLong(number);
    } else {
      out.writeInt(number.intValue());
    }
  }

  @Override
  public Long deserialize(DataInputView in) throws IOException {
    return wide ? in.readLong() : in.readInt();
  }

  @Override
  public Long deserialize(Long reuse, DataInputView in) throws IOException {
    return deserialize(in);
  }

  @Override
  public boolean isImmutableType() {
    return true;
  }

  @Override
  public Long createInstance() {
    return 0L;
  }

  @Override
  public Long copy(Long number) {
    return number;
  }

  @Override
  public Long copy(Long number, Long reuse) {
    return number;
  }

  @Override
  public void copy(DataInputView in, DataOutputView out) throws IOException {
    out.write(in, getLength());
  }

  @Override
  public int getLength() {
    return wide ? Long.BYTES : Integer.BYTES;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof NumberSerializer && ((NumberSerializer) other).wide == wide;
  }

  @Override
  public int hashCode() {
    return getLength();
  }

  @Override
  public TypeSerializerSnapshot<Long> snapshotConfiguration() {
    NumberSnapshot snapshot = new NumberSnapshot();
    snapshot.wide = wide;
    return snapshot;
  }

  /** Flink makes this by reflection. */
  public static final class NumberSnapshot implements TypeSerializerSnapshot<Long> {
    private boolean wide;

    @Override
    public int getCurrentVersion() {
      return 1;
    }

    @Override
    public void writeSnapshot(DataOutputView out) throws IOException {
      out.writeBoolean(wide);
    }

    @Override
    public void readSnapshot(int version, DataInputView in, ClassLoader loader) throws IOException {
      wide = in.readBoolean();
    }

    @Override
    public TypeSerializer<Long> restoreSerializer() {
      return new NumberSerializer(wide);
    }

    @Override
    public TypeSerializerSchemaCompatibility<Long> resolveSchemaCompatibility(
        TypeSerializerSnapshot<Long> old) {
      return ((NumberSnapshot) old).wide == wide
          ? TypeSerializerSchemaCompatibility.compatibleAsIs()
          : TypeSerializerSchemaCompatibility.compatibleAfterMigration();
    }
  }
}
