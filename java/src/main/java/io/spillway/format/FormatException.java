package io.spillway.format;

import java.io.IOException;
import org.apache.flink.annotation.Internal;

/** A checkpoint file that cannot be read or trusted. */
@Internal
public final class FormatException extends IOException {
  private static final long serialVersionUID = 1L;

  FormatException(String message) {
    super(message);
  }

  /** For a file that may be intact. */
  public static FormatException unreadable(String file, Throwable cause) {
    if (cause instanceof FormatException) {
      return (FormatException) cause;
    }
    FormatException failure =
        new FormatException("The checkpoint file " + file + " could not be read: " + cause);
    failure.initCause(cause);
    return failure;
  }

  public static FormatException cutShort(String file, long writtenBytes) {
    return damaged(file, "it is shorter than the " + writtenBytes + " bytes that were written");
  }

  public static FormatException damaged(String file, String symptom) {
    return new FormatException(
        "The checkpoint file "
            + file
            + " is damaged: "
            + symptom
            + ". Put back an intact copy, or restore from an earlier checkpoint or savepoint.");
  }
}
