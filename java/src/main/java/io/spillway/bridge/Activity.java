package io.spillway.bridge;

import org.apache.flink.annotation.Internal;

/**
 * What a backend's task is doing at this moment. The task marks its way with plain stores, which
 * cost next to nothing, and another thread looks now and then. A mark that an exception leaves
 * behind spoils at most one sample.
 */
@Internal
public final class Activity {
  /** The number of the state that was used last, or its complement once that call has ended. */
  private int call = ~0;

  private boolean serializes;
  private boolean isInStore;
  private boolean moves;

  public void enter(int state) {
    call = state;
  }

  public void leave(int state) {
    call = ~state;
  }

  public void setSerializing(boolean value) {
    serializes = value;
  }

  void setInStore(boolean value) {
    isInStore = value;
  }

  /** Any call may do another state's work on its way. Returns what {@link #resume} needs. */
  public int interruptFor(int state) {
    int interrupted = call;
    call = state;
    return interrupted;
  }

  public void resume(int interrupted) {
    call = interrupted;
  }

  public void setMoving(boolean value) {
    moves = value;
  }

  /** Any thread may ask, and gets the state's number and the innermost part, if there is one. */
  public void sample(Sink sink) {
    int state = call;
    if (isInStore || serializes || moves || state >= 0) {
      sink.add(
          state < 0 ? ~state : state,
          isInStore ? Part.STORE : serializes ? Part.SERIALIZERS : moves ? Part.MOVING : Part.HEAP);
    }
  }

  /** In the order of Rust's {@code insight::Samples}. */
  public enum Part {
    HEAP,
    SERIALIZERS,
    STORE,
    MOVING
  }

  /** Takes samples. */
  public interface Sink {
    void add(int state, Part part);
  }
}
