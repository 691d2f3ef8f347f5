package io.spillway.state;

import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.tier.FrozenView;
import io.spillway.tier.RecordCursor;
import io.spillway.tier.Tiers;
import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.ttl.TtlStateFactory;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.apache.flink.util.StateMigrationException;

/**
 * Checks the job's serializers against those that wrote a restored state, and rewrites the state's
 * records if the new one cannot read them. Such a state is still wholly in the store.
 */
final class SerializerUpgrade<K, N, V> {
  private final Tiers tiers;
  private final KnownState<K, N, V> state;
  private final TtlTimeProvider clock;

  SerializerUpgrade(Tiers tiers, KnownState<K, N, V> state, TtlTimeProvider clock) {
    this.tiers = tiers;
    this.state = state;
    this.clock = clock;
  }

  void apply(TypeSerializer<N> namespaces, TypeSerializer<V> values)
      throws IOException, StateMigrationException {
    RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo = state.metaInfo;
    TypeSerializerSchemaCompatibility<N> namespaceFit =
        metaInfo.updateNamespaceSerializer(namespaces);
    if (namespaceFit.isIncompatible() || namespaceFit.isCompatibleAfterMigration()) {
      throw refusal("namespace", namespaces, metaInfo.getPreviousNamespaceSerializer());
    }
    TypeSerializerSchemaCompatibility<V> valueFit = metaInfo.updateStateSerializer(values);
    if (valueFit.isIncompatible()) {
      throw refusal("state", values, metaInfo.getPreviousStateSerializer());
    }
    if (valueFit.isCompatibleAfterMigration()) {
      rewrite(
          ValueCodec.of(metaInfo.getStateType(), metaInfo.getPreviousStateSerializer()),
          state.newValueCodec());
    }
  }

  private void rewrite(ValueCodec<V> from, ValueCodec<V> to) throws IOException {
    UnaryOperator<Object> adaptTtl = ttlAdapter(from.serializer, to.serializer);
    DataInputDeserializer in = new DataInputDeserializer();
    DataOutputSerializer out = new DataOutputSerializer(256);
    try (FrozenView view = tiers.freezeKeys(List.of(state.id))) {
      for (int group = 0; group < tiers.groups(); group++) {
        RecordCursor records = new RecordCursor(view, state.id, group);
        for (RecordBatch record = records.next(); record != null; record = records.next()) {
          out.clear();
          out.write(record.copyKey());
          to.write(from.replaceElements(from.read(record.value(in)), adaptTtl), out);
          tiers.putRecord(state.id, group, out, record.keyLength());
        }
      }
    }
  }

  /** Flink counts switching TTL on or off as a migration. State that gains one starts it now. */
  private UnaryOperator<Object> ttlAdapter(TypeSerializer<V> from, TypeSerializer<V> to) {
    boolean had = TtlStateFactory.TtlSerializer.isTtlStateSerializer(from);
    if (had == TtlStateFactory.TtlSerializer.isTtlStateSerializer(to)) {
      return UnaryOperator.identity();
    } else if (had) {
      return element -> element == null ? null : ((TtlValue<?>) element).getUserValue();
    }
    long now = clock.currentTimestamp();
    return element -> new TtlValue<>(element, now);
  }

  private StateMigrationException refusal(
      String part, TypeSerializer<?> now, TypeSerializer<?> before) {
    return new StateMigrationException(
        String.format(
            "The new %s serializer (%s) of state '%s' must be compatible with the one that wrote it"
                + " (%s). Go back to the earlier type, or give the state a new name to start it"
                + " empty.",
            part, now, state.metaInfo.getName(), before));
  }
}
