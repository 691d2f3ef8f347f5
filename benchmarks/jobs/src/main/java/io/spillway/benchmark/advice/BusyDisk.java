package io.spillway.benchmark.advice;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Makes the disk slow for others, by processes that write to it past the page cache. */
final class BusyDisk implements AutoCloseable {
  private static final int WRITERS = 4;

  /** It also ends once its directory has gone. */
  private static final String WRITER =
      "while [ ! -e \"$1\" ] && dd if=/dev/zero of=\"$0\" bs=64M count=2 oflag=direct conv=notrunc;"
          + " do :; done";

  private final List<Process> writers = new ArrayList<>();

  /** Stops once the result exists, because deleting files from such a disk can take minutes. */
  BusyDisk(Path result) throws IOException {
    for (int writer = 0; writer < WRITERS; writer++) {
      writers.add(
          new ProcessBuilder("sh", "-c", WRITER, result + ".busy" + writer, result.toString())
              .redirectError(Redirect.DISCARD)
              .start());
    }
  }

  @Override
  public void close() {
    for (Process writer : writers) {
      writer.descendants().forEach(ProcessHandle::destroy);
      writer.destroy();
      writer.onExit().join();
    }
  }
}
