package io.spillway.foreign;

import java.io.IOException;
import org.apache.flink.annotation.Internal;

/** An intact snapshot that cannot be read here. The message names the cause and the cure. */
@Internal
public final class Unsupported extends IOException {
  private static final long serialVersionUID = 1L;

  public Unsupported(String message) {
    super(message);
  }

  Unsupported(String message, Throwable cause) {
    super(message, cause);
  }
}
