package io.spillway.parity;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;

/** A mutable value. It has no {@code equals}, like most POJOs that are written for state. */
public final class Counter {
  static final TypeInformation<Counter> TYPE = Types.POJO(Counter.class);

  public long id;
  public long count;

  public Counter() {}

  Counter(long id, long count) {
    this.id = id;
    this.count = count;
  }
}
