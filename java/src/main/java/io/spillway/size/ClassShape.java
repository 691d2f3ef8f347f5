package io.spillway.size;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.KeyedStateBackend;

/** How the instances of one class take up heap, on a 64-bit HotSpot. */
final class ClassShape {
  static final int REFERENCE_BYTES = usesCompressedReferences() ? 4 : 8;

  private static final int HEADER_BYTES = 12;
  private static final int ARRAY_HEADER_BYTES = 16;

  /**
   * Objects of these kinds belong to the program, not to any one entry. SQL's accumulators, for
   * one, refer to state and so to its whole backend.
   */
  private static final List<Class<?>> SHARED_KINDS =
      List.of(
          Enum.class,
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
    long bytes = HEADER_BYTES;
    boolean jdkFields = false;
    for (Class<?> level = type; level != null; level = level.getSuperclass()) {
      for (Field field : level.getDeclaredFields()) {
        if (Modifier.isStatic(field.getModifiers())) {
          continue;
        }
        bytes += bytesOf(field.getType());
        if (field.getType().isPrimitive()) {
          continue;
        }
        if (level.getName().startsWith("java.")) {
          // All that this one class refers to is views.
          jdkFields |= level != AbstractMap.class;
        } else if (field.trySetAccessible()) {
          references.add(field);
        }
      }
    }
    shallowBytes = align(bytes);
    storedByJdk = jdkFields;
    shared =
        SHARED_KINDS.stream().anyMatch(kind -> kind.isAssignableFrom(type))
            || type.getName().startsWith("org.apache.avro.Schema");
  }

  static long arrayBytes(Class<?> elementType, long length) {
    return align(ARRAY_HEADER_BYTES + length * bytesOf(elementType));
  }

  private static long align(long bytes) {
    return (bytes + 7) & -8L;
  }

  private static int bytesOf(Class<?> type) {
    if (type == byte.class || type == boolean.class) {
      return 1;
    } else if (!type.isPrimitive()) {
      return REFERENCE_BYTES;
    } else if (type == long.class || type == double.class) {
      return 8;
    }
    return type == int.class || type == float.class ? 4 : 2;
  }

  private static boolean usesCompressedReferences() {
    try {
      HotSpotDiagnosticMXBean vm =
          ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
      return vm == null || Boolean.parseBoolean(vm.getVMOption("UseCompressedOops").getValue());
    } catch (IllegalArgumentException notHotSpot) {
      return true;
    }
  }
}
