package io.spillway.bridge;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.FlinkRuntimeException;

/**
 * A failure in native code, or a refusal after a failure. The message names the cause and the cure.
 */
@Internal
public final class StoreException extends FlinkRuntimeException {
  private static final long serialVersionUID = 1L;

  public StoreException(String message) {
    super(message);
  }

  StoreException(String message, Throwable cause) {
    super(message, cause);
  }
}
