package io.spillway.codec;

import io.spillway.config.Semantics;
import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.time.Instant;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.types.Row;
import org.apache.flink.util.StringUtils;
import org.jspecify.annotations.Nullable;

/** A serialized key and its namespace as people would write them. For one thread. */
@Internal
public final class KeyText {
  private static final int MAX_LENGTH = 200;
  private static final String SQL_ROW = "org.apache.flink.table.data.RowData";
  private static final String SQL_STRING = "org.apache.flink.table.data.binary.BinaryStringData";

  /** The DataStream API and SQL each have a class of this name. */
  private static final Pattern WINDOW =
      Pattern.compile("TimeWindow\\{start=(-?\\d+), end=(-?\\d+)}");

  private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

  private final KeyCodec codec;

  public KeyText(TypeSerializer<?> keys, TypeSerializer<?> namespaces) {
    codec = new KeyCodec(keys.duplicate(), namespaces.duplicate(), Semantics.ROCKSDB);
  }

  /** What has no text of its own is shown as {@linkplain #ofBytes bytes}. */
  public String of(byte[] entryKey) {
    try {
      DataInputDeserializer in = new DataInputDeserializer(entryKey);
      String key = textOf(codec.keys.fromNormal(codec.readKey(in), false), codec.keys.serializer);
      Object namespace = codec.namespaces.fromNormal(codec.readNamespace(in), false);
      return printable(
          namespace instanceof VoidNamespace
              ? key
              : key + " in " + textOf(namespace, codec.namespaces.serializer));
    } catch (IOException | ReflectiveOperationException | RuntimeException illegible) {
      return ofBytes(entryKey);
    }
  }

  /** For a key whose classes are not at hand. Strings in it are still legible. */
  public static String ofBytes(byte[] key) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < Math.min(key.length, MAX_LENGTH); i++) {
      boolean plain = key[i] >= ' ' && key[i] <= '~' && key[i] != '\\';
      text.append(plain ? Character.toString(key[i]) : String.format("\\x%02x", key[i]));
    }
    return text.append(key.length > MAX_LENGTH ? "..." : "").toString();
  }

  private static String textOf(@Nullable Object key, TypeSerializer<?> serializer)
      throws ReflectiveOperationException {
    return serializer.getClass().getSimpleName().equals("RowDataSerializer")
        ? textOf(fieldsOfSqlRow(key, serializer))
        : textOf(key);
  }

  private static String textOf(@Nullable Object key) throws ReflectiveOperationException {
    if (key == null) {
      return "null";
    } else if (key instanceof String || key.getClass().getName().equals(SQL_STRING)) {
      return "'" + key + "'";
    } else if (key instanceof byte[]) {
      return "x'" + StringUtils.byteToHexString((byte[]) key) + "'";
    } else if (key instanceof Tuple || key instanceof Row) {
      int arity = key instanceof Row ? ((Row) key).getArity() : ((Tuple) key).getArity();
      StringJoiner fields = new StringJoiner(", ", "(", ")");
      for (int i = 0; i < arity; i++) {
        fields.add(
            textOf(key instanceof Row ? ((Row) key).getField(i) : ((Tuple) key).getField(i)));
      }
      return fields.toString();
    } else if (key.getClass().getMethod("toString").getDeclaringClass() == Object.class) {
      throw new NoSuchMethodException(key.getClass() + " has no toString");
    }
    Matcher window = WINDOW.matcher(key.toString());
    return window.matches()
        ? "the window from " + timeOf(window.group(1)) + " to " + timeOf(window.group(2))
        : key.toString();
  }

  /**
   * Only the serializer knows the types of a binary row's fields, and it does not tell. SQL's
   * classes need not be in Spillway's class loader either.
   */
  private static Row fieldsOfSqlRow(@Nullable Object row, TypeSerializer<?> serializer)
      throws ReflectiveOperationException {
    Field field = serializer.getClass().getDeclaredField("fieldGetters");
    field.setAccessible(true);
    Object getters = field.get(serializer);
    Class<?> rows = serializer.getClass().getClassLoader().loadClass(SQL_ROW);
    Method get = field.getType().getComponentType().getMethod("getFieldOrNull", rows);
    Row fields = new Row(Array.getLength(getters));
    for (int i = 0; i < fields.getArity(); i++) {
      fields.setField(i, get.invoke(Array.get(getters, i), row));
    }
    return fields;
  }

  private static Instant timeOf(String millis) {
    return Instant.ofEpochMilli(Long.parseLong(millis));
  }

  /** A key is the job's input, and must not send commands to a terminal. */
  private static String printable(String text) {
    String start = text.length() > MAX_LENGTH ? text.substring(0, MAX_LENGTH) + "..." : text;
    return CONTROL
        .matcher(start)
        .replaceAll(control -> String.format("\\\\x%02x", (int) control.group().charAt(0)));
  }
}
