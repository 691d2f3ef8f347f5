package io.spillway.benchmark.runner;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Asks Linux about memory, disk and stolen time. */
public final class Machine {
  private Machine() {}

  /** Leaves out mapped files, which the system can take back like any other page cache. */
  static long anonymousBytesOfThisProcess() throws IOException {
    return bytesAfter("RssAnon:", Files.readString(Path.of("/proc/self/status")));
  }

  static long availableBytes() throws IOException {
    return bytesAfter("MemAvailable:", Files.readString(Path.of("/proc/meminfo")));
  }

  /** How long the host has kept this machine's cores waiting since it started. */
  static long stolenMillis() throws IOException {
    return stolenMillis(Files.readString(Path.of("/proc/stat")));
  }

  /** The first line has a label and then hundredths of seconds, of which the eighth is stolen. */
  static long stolenMillis(String statistics) {
    return 10 * Long.parseLong(statistics.split("\\s+", 10)[8]);
  }

  /** Counts blocks, which Java cannot see, because the length of a sparse file says little. */
  public static long diskBytes(Path directory) throws IOException, InterruptedException {
    // A file that vanishes meanwhile makes du complain, but it still prints the sum.
    Process du =
        new ProcessBuilder("du", "-sk", directory.toString())
            .redirectError(Redirect.DISCARD)
            .start();
    String output = new String(du.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    du.waitFor();
    return bytesAfter("", output);
  }

  private static long bytesAfter(String label, String text) throws IOException {
    Matcher kilobytes = Pattern.compile("(?m)^" + label + "\\s*(\\d+)").matcher(text);
    if (!kilobytes.find()) {
      throw new IOException("Expected '" + label + "' and a size in: " + text);
    }
    return Long.parseLong(kilobytes.group(1)) << 10;
  }
}
