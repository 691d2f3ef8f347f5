package io.spillway.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.config.Semantics;
import java.io.IOException;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

class KeyTextTest {
  private static <K, N> String textOf(
      TypeSerializer<K> keys, K key, TypeSerializer<N> namespaces, N namespace) throws IOException {
    KeyCodec codec = new KeyCodec(keys, namespaces, Semantics.HASHMAP);
    DataOutputSerializer out = new DataOutputSerializer(16);
    codec.write(key, namespace, out);
    return new KeyText(keys, namespaces).of(out.getCopyOfBuffer());
  }

  private static <K> String textOf(TypeInformation<K> type, K key) throws IOException {
    return textOf(
        type.createSerializer(new SerializerConfigImpl()),
        key,
        VoidNamespaceSerializer.INSTANCE,
        VoidNamespace.INSTANCE);
  }

  @Test
  void stringsNumbersTuplesAndRows() throws IOException {
    assertThat(textOf(Types.STRING, "Zürich")).isEqualTo("'Zürich'");
    assertThat(textOf(Types.LONG, -42L)).isEqualTo("-42");
    assertThat(
            textOf(
                Types.<Tuple2<String, Integer>>TUPLE(Types.STRING, Types.INT), Tuple2.of("a", 7)))
        .isEqualTo("('a', 7)");
    assertThat(
            textOf(
                Types.ROW(Types.STRING, Types.PRIMITIVE_ARRAY(Types.BYTE)),
                Row.of(null, new byte[] {1, -1})))
        .isEqualTo("(null, x'01ff')");
  }

  @Test
  void sqlRowsAndWindows() throws IOException {
    RowDataSerializer rows =
        new RowDataSerializer(new BigIntType(), new VarCharType(99), new BigIntType());
    assertThat(
            textOf(
                rows,
                GenericRowData.of(1007L, StringData.fromString("a longer string"), null),
                new TimeWindow.Serializer(),
                new TimeWindow(0, 60_000)))
        .isEqualTo(
            "(1007, 'a longer string', null) in the window from 1970-01-01T00:00:00Z to"
                + " 1970-01-01T00:01:00Z");
  }

  @Test
  void aKeyCannotSteerATerminalOrFillIt() throws IOException {
    assertThat(textOf(Types.STRING, "\033[2J\n$1")).isEqualTo("'\\x1b[2J\\x0a$1'");
    assertThat(textOf(Types.STRING, "x".repeat(999))).isEqualTo("'" + "x".repeat(199) + "...");
  }

  @Test
  void whatHasNoTextOrCannotBeReadIsShownAsBytes() throws IOException {
    assertThat(textOf(Types.POJO(Plain.class), new Plain())).contains("\\x05name");
    assertThat(
            new KeyText(LongSerializer.INSTANCE, VoidNamespaceSerializer.INSTANCE)
                .of(new byte[] {'a', 0}))
        .isEqualTo("a\\x00");
  }

  /** It has no {@code toString}. */
  public static final class Plain {
    public String field = "name";
  }
}
