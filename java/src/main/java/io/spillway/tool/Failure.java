package io.spillway.tool;

import java.io.IOException;

/** Ends a command with a message for the user, and an exit code. */
final class Failure extends IOException {
  /** A file of the snapshot is damaged or cannot be read. */
  static final int DAMAGED = 1;

  /** The command line or the environment is wrong. */
  static final int MISUSED = 2;

  /** Nothing is known to be wrong with the snapshot, but the work could not be done. */
  static final int UNABLE = 3;

  private static final long serialVersionUID = 1L;

  final int exitCode;

  Failure(int exitCode, String message) {
    super(message);
    this.exitCode = exitCode;
  }
}
