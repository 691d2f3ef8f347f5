package io.spillway.foreign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.spillway.format.StoredState;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.state.v2.StateDescriptor.Type;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.v2.RegisteredKeyAndUserKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.v2.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.v2.ttl.TtlStateFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlinkHeaderTest {
  private static final TypeSerializer<Long> LONGS = LongSerializer.INSTANCE;
  private static final TypeSerializer<String> STRINGS = StringSerializer.INSTANCE;
  private static final TypeSerializer<Visit> VISITS =
      Types.POJO(Visit.class).createSerializer(new SerializerConfigImpl());
  private static final List<String> NAMES =
      List.of(
          "",
          "a",
          "VALUE_SERIALIZER",
          "\0\u00e9\ud83d\ude00",
          "n".repeat(255),
          "n".repeat(256),
          "n".repeat(513));

  @Test
  void findsStatesOfAnyNameWithoutTheJobsClasses() throws IOException {
    FlinkHeader header =
        headerOf(
            NAMES.stream()
                .map(
                    name ->
                        new RegisteredKeyValueStateBackendMetaInfo<>(
                                name, Type.LIST, LONGS, name.isEmpty() ? cast(LONGS) : VISITS)
                            .snapshot())
                .collect(Collectors.toList()));
    assertThat(header.isWhole()).isTrue();
    ClassLoader withoutVisits =
        new ClassLoader(getClass().getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals(Visit.class.getName())) {
              throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
          }
        };
    List<Schema> schemas = header.schemas(withoutVisits, Set.of());
    assertThat(schemas).map(schema -> schema.state.name).isEqualTo(NAMES);
    assertThat(schemas)
        .allMatch(schema -> schema.knowsKeys() && schema.state.kind == StoredState.Kind.LIST);
    assertThat(schemas).filteredOn(Schema::knowsValues).hasSize(1);
    assertThat(header.schemas(getClass().getClassLoader(), Set.of())).allMatch(Schema::knowsAll);
  }

  @Test
  void stateV2BecomesWhatTheFirstApiWrites() throws IOException {
    var withTtl = new TtlStateFactory.TtlSerializer<>(LONGS, VISITS);
    var plainTtl =
        new org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer<>(LONGS, VISITS);
    FlinkHeader header =
        headerOf(
            List.of(
                new RegisteredKeyValueStateBackendMetaInfo<>("value", Type.REDUCING, LONGS, withTtl)
                    .snapshot(),
                new RegisteredKeyValueStateBackendMetaInfo<>("list", Type.LIST, LONGS, VISITS)
                    .snapshot(),
                new RegisteredKeyAndUserKeyValueStateBackendMetaInfo<>(
                        "map", Type.MAP, LONGS, withTtl, STRINGS)
                    .snapshot()));
    var rewritten = new KeyedBackendSerializationProxy<>(getClass().getClassLoader());
    rewritten.read(new DataInputDeserializer(StateV2Header.rewrite(header)));
    assertThat(rewritten.getStateMetaInfoSnapshots())
        .<Object>map(
            state ->
                new org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo<>(state)
                    .getStateSerializer())
        .containsExactly(
            plainTtl, new ListSerializer<>(VISITS), new MapSerializer<>(STRINGS, plainTtl));
  }

  @Test
  void mapOfFlink20IsRefusedByName() throws IOException {
    FlinkHeader header =
        headerOf(
            List.of(
                new RegisteredKeyValueStateBackendMetaInfo<>("old map", Type.MAP, LONGS, LONGS)
                    .snapshot()));
    assertThatThrownBy(() -> StateV2Header.rewrite(header))
        .hasMessageContainingAll("'old map'", "Flink 2.1 or later");
  }

  @ParameterizedTest
  @ValueSource(longs = {7, Long.MAX_VALUE})
  void mapValueWithoutItsNullFlagIsRefusedByName(long value) {
    Schema maps =
        new Schema(
            new StoredState("bunch", StoredState.Kind.MAP),
            true,
            role -> new MapSerializer<>(LONGS, LONGS));
    FlatRecords records = new FlatRecords(List.of(maps), 128, null);
    assertThatThrownBy(
            () ->
                records.add(0, new byte[9], ByteBuffer.allocate(Long.BYTES).putLong(value).array()))
        .hasMessageContainingAll("'bunch'", "putAll");
  }

  @SuppressWarnings("unchecked")
  private static TypeSerializer<Visit> cast(TypeSerializer<?> serializer) {
    return (TypeSerializer<Visit>) serializer;
  }

  private static FlinkHeader headerOf(List<StateMetaInfoSnapshot> states) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(256);
    new KeyedBackendSerializationProxy<>(STRINGS, states, false).write(out);
    return new FlinkHeader(out.getCopyOfBuffer());
  }

  /** A class of the job's. */
  public static final class Visit {
    public long time;
    public String page;
  }
}
