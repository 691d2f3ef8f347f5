package io.spillway.size;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import org.apache.flink.annotation.Internal;

/** How this JVM lays objects out. One that is no 64-bit HotSpot is taken to be a usual one. */
@Internal
public final class HeapLayout {
  /** Eight on ZGC, and on any heap of 32 GiB or more. */
  public static final int REFERENCE_BYTES = isOn("UseCompressedOops", true) ? 4 : 8;

  static final int HEADER_BYTES =
      isOn("UseCompactObjectHeaders", false)
          ? 8
          : isOn("UseCompressedClassPointers", true) ? 12 : 16;

  private static final int ARRAY_HEADER_BYTES = HEADER_BYTES == 16 ? 24 : HEADER_BYTES + 4;
  private static final long ALIGNMENT_BYTES = Long.parseLong(option("ObjectAlignmentInBytes", "8"));

  /** The collector gives an object that is larger than this whole units of its own. */
  private static final long LARGE_ABOVE_BYTES;

  private static final long LARGE_UNIT_BYTES;

  /**
   * An array that is larger than this needs free regions in a row, and the collector moves no other
   * such array to make them.
   */
  public static final long UNMOVABLE_ABOVE_BYTES;

  static {
    long heapBytes = Runtime.getRuntime().maxMemory();
    // Only G1 tells its sizes. The others derive theirs from the heap's in this way.
    if (isOn("UseG1GC", false)) {
      LARGE_UNIT_BYTES = Math.max(1 << 20, Long.parseLong(option("G1HeapRegionSize", "0")));
      LARGE_ABOVE_BYTES = LARGE_UNIT_BYTES / 2;
    } else if (hasCollector("Shenandoah")) {
      LARGE_UNIT_BYTES = powerOfTwoWithin(heapBytes / 2048, 256 << 10, 32 << 20);
      LARGE_ABOVE_BYTES = LARGE_UNIT_BYTES;
    } else if (hasCollector("ZGC")) {
      LARGE_UNIT_BYTES = 2 << 20;
      LARGE_ABOVE_BYTES = powerOfTwoWithin(heapBytes / 32, 2 << 20, 32 << 20) / 8;
    } else {
      LARGE_UNIT_BYTES = ALIGNMENT_BYTES;
      LARGE_ABOVE_BYTES = Long.MAX_VALUE;
    }
    UNMOVABLE_ABOVE_BYTES = isOn("UseG1GC", false) ? LARGE_UNIT_BYTES : Long.MAX_VALUE;
  }

  private HeapLayout() {}

  /** The heap that an array takes, with the rest of a region that nothing else can use. */
  public static long arrayBytes(Class<?> elementType, long length) {
    long bytes = align(ARRAY_HEADER_BYTES + length * bytesOf(elementType));
    return bytes > LARGE_ABOVE_BYTES ? (bytes + LARGE_UNIT_BYTES - 1) & -LARGE_UNIT_BYTES : bytes;
  }

  /** The heap that an object takes, without what it refers to. */
  static long objectBytes(long fieldBytes) {
    return align(HEADER_BYTES + fieldBytes);
  }

  static int bytesOf(Class<?> fieldType) {
    if (fieldType == byte.class || fieldType == boolean.class) {
      return 1;
    } else if (!fieldType.isPrimitive()) {
      return REFERENCE_BYTES;
    } else if (fieldType == long.class || fieldType == double.class) {
      return 8;
    }
    return fieldType == int.class || fieldType == float.class ? 4 : 2;
  }

  private static long align(long bytes) {
    return (bytes + ALIGNMENT_BYTES - 1) & -ALIGNMENT_BYTES;
  }

  private static long powerOfTwoWithin(long bytes, long least, long most) {
    return Long.highestOneBit(Math.max(least, Math.min(bytes, most)));
  }

  /** Where these collectors are experimental, their options cannot be read. */
  private static boolean hasCollector(String name) {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .anyMatch(collector -> collector.getName().startsWith(name));
  }

  private static boolean isOn(String name, boolean fallback) {
    return Boolean.parseBoolean(option(name, String.valueOf(fallback)));
  }

  private static String option(String name, String fallback) {
    try {
      HotSpotDiagnosticMXBean vm =
          ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
      return vm == null ? fallback : vm.getVMOption(name).getValue();
    } catch (IllegalArgumentException unknown) {
      return fallback;
    }
  }
}
