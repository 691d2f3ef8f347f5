package io.spillway.bridge;

import java.util.function.LongConsumer;

/** A native object's address, which can be closed once and not used afterwards. */
final class Handle {
  private final LongConsumer closer;
  private long address;

  Handle(long address, LongConsumer closer) {
    this.address = address;
    this.closer = closer;
  }

  long get() {
    if (address == 0) {
      throw new StoreException("Spillway's state was used after its task had released it.");
    }
    return address;
  }

  boolean isOpen() {
    return address != 0;
  }

  void close() {
    long closing = address;
    address = 0;
    if (closing != 0) {
      closer.accept(closing);
    }
  }
}
