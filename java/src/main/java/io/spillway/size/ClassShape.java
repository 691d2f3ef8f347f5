package io.spillway.size;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;

/** How the instances of one class take up heap. */
final class ClassShape {
  /**
   * Objects of these kinds belong to the program, not to any one entry. SQL's accumulators, for
   * one, refer to state and so to its whole backend.
   */
  private static final List<Class<?>> SHARED_KINDS =
      List.of(
          Enum.class,
          VoidNamespace.class,
          Class.class,
          ClassLoader.class,
          Thread.class,
          TypeSerializer.class,
          SharedByEntries.class,
          State.class,
          KeyedStateBackend.class,
          RuntimeContext.class);

  final long shallowBytes;

  /** The fields that hold objects and that reflection may read. */
  final List<Field> references = new ArrayList<>();

  /** True if JDK code holds the contents, which are then measured through the public interface. */
  final boolean storedByJdk;

  final boolean shared;

  ClassShape(Class<?> type) {
    long bytes = 0;
    boolean jdkFields = false;
    for (Class<?> level = type; level != null; level = level.getSuperclass()) {
      for (Field field : level.getDeclaredFields()) {
        if (Modifier.isStatic(field.getModifiers())) {
          continue;
        }
        bytes += HeapLayout.bytesOf(field.getType());
        if (field.getType().isPrimitive()) {
          continue;
        }
        if (level.getName().startsWith("java.")) {
          // All that this one class refers to is views.
          jdkFields |= level != AbstractMap.class;
        } else if (SizedAsHashMap.class.isAssignableFrom(type)) {
          jdkFields = true;
        } else if (field.trySetAccessible()) {
          references.add(field);
        }
      }
    }
    shallowBytes = HeapLayout.objectBytes(bytes);
    storedByJdk = jdkFields;
    shared =
        SHARED_KINDS.stream().anyMatch(kind -> kind.isAssignableFrom(type))
            || type.getName().startsWith("org.apache.avro.Schema");
  }
}
