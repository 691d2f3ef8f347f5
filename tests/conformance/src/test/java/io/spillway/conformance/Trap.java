package io.spillway.conformance;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.apache.flink.util.ExceptionUtils;

/**
 * Fails one call, by its number. There is one for all serializers, because Flink duplicates them
 * and makes them anew from a checkpoint.
 */
final class Trap {
  static final Trap SERIALIZERS = new Trap();
  static final Trap STORAGE = new Trap();

  private static final String MESSAGE = "A planned fault";

  private final AtomicLong calls = new AtomicLong();
  private volatile long faultyCall;
  private volatile LongConsumer observer = call -> {};

  private Trap() {}

  /** Counts calls from one, and fails that with the given number. Zero fails none. */
  void set(long call) {
    set(call, each -> {});
  }

  void set(long call, LongConsumer seesEachCall) {
    calls.set(0);
    faultyCall = call;
    observer = seesEachCall;
  }

  boolean hasSprung() {
    return faultyCall > 0 && calls.get() >= faultyCall;
  }

  static boolean caused(Throwable failure) {
    return ExceptionUtils.findThrowable(failure, cause -> MESSAGE.equals(cause.getMessage()))
        .isPresent();
  }

  void passChecked() throws IOException {
    pass(IOException::new);
  }

  void passUnchecked() {
    pass(IllegalStateException::new);
  }

  /** Throws what a serializer may: a checked exception, an unchecked one or an error. */
  void passWithAnything() throws IOException {
    switch ((int) (faultyCall % 3)) {
      case 0:
        passChecked();
        break;
      case 1:
        passUnchecked();
        break;
      default:
        pass(StackOverflowError::new);
    }
  }

  private <T extends Throwable> void pass(Function<String, T> fault) throws T {
    long call = calls.incrementAndGet();
    observer.accept(call);
    if (call == faultyCall) {
      throw fault.apply(MESSAGE);
    }
  }
}
