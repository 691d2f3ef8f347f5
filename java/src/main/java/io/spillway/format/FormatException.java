package io.spillway.format;

import java.io.IOException;
import org.apache.flink.annotation.Internal;

/** A checkpoint file that cannot be trusted. */
@Internal
public final class FormatException extends IOException {
  private static final long serialVersionUID = 1L;

  FormatException(String message) {
    super(message);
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
