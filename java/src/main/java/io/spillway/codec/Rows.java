package io.spillway.codec;

import org.apache.flink.api.common.typeutils.CompositeTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.runtime.state.ttl.TtlStateFactory;

/** Recognizes {@code RowData}. Flink's table classes are optional, so names must do. */
final class Rows {
  private static final String SERIALIZER =
      "org.apache.flink.table.runtime.typeutils.RowDataSerializer";

  private Rows() {}

  static boolean isRowSerializer(TypeSerializer<?> serializer) {
    return serializer.getClass().getName().equals(SERIALIZER);
  }

  /** Whether these are rows, with or without a TTL. SQL operators write back those they change. */
  static boolean areWrittenBack(TypeSerializer<?> serializer) {
    if (!(serializer instanceof TtlStateFactory.TtlSerializer)) {
      return isRowSerializer(serializer);
    }
    TypeSerializerSnapshot<?>[] timeAndValue =
        ((CompositeTypeSerializerSnapshot<?, ?>) serializer.snapshotConfiguration())
            .getNestedSerializerSnapshots();
    return timeAndValue[1].getClass().getName().startsWith(SERIALIZER);
  }
}
