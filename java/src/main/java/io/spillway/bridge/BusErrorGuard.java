package io.spillway.bridge;

/**
 * While one is open, a read of a mapped spill file that the system cannot serve fails its task, and
 * not the JVM.
 */
final class BusErrorGuard implements AutoCloseable {
  /** The copies of Spillway in one JVM share no class, but they do share its string constants. */
  private static final Object LOCK_OF_ALL_COPIES = "io.spillway: the handlers of SIGBUS";

  private final Handle handle;

  BusErrorGuard() {
    synchronized (LOCK_OF_ALL_COPIES) {
      handle = new Handle(Native.guardBusErrors(), Native::closeGuard);
    }
  }

  @Override
  public void close() {
    synchronized (LOCK_OF_ALL_COPIES) {
      handle.close();
    }
  }
}
