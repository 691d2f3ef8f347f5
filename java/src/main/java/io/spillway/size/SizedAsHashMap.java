package io.spillway.size;

import org.apache.flink.annotation.Internal;

/** Marks a map that takes about the heap of a {@code HashMap}, and is measured as one. */
@Internal
public interface SizedAsHashMap {}
