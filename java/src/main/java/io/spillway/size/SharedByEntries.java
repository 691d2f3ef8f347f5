package io.spillway.size;

import org.apache.flink.annotation.Internal;

/** Marks objects that many entries refer to, and that count towards the size of none. */
@Internal
public interface SharedByEntries {}
