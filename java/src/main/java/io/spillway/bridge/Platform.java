package io.spillway.bridge;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Pattern;

/** Names the directory of the jar that has the native library for a JVM. */
final class Platform {
  /** musl's one file, under either of its names. glibc's is libc.so.6 or libc-2.17.so. */
  private static final Pattern MUSL =
      Pattern.compile("/(ld-musl-[^/\\s]+|libc\\.so)( \\(deleted\\))?$", Pattern.MULTILINE);

  private Platform() {}

  static String current() {
    return of(
        System.getProperty("os.name"), System.getProperty("os.arch"), Path.of("/proc/self/maps"));
  }

  /**
   * Returns a name such as {@code linux-musl-x86_64}.
   *
   * @param mappings lists what the process has mapped, and so tells which libc the JVM uses where
   *     both are installed
   */
  static String of(String osName, String osArch, Path mappings) {
    String os = osName.startsWith("Mac") ? "macos" : osName.toLowerCase(Locale.ROOT);
    String libc = os.equals("linux") && hasMusl(mappings) ? "-musl" : "";
    return os + libc + "-" + (osArch.equals("amd64") ? "x86_64" : osArch);
  }

  private static boolean hasMusl(Path mappings) {
    try {
      // File names need not be UTF-8.
      return MUSL.matcher(Files.readString(mappings, ISO_8859_1)).find();
    } catch (IOException e) {
      // glibc is the likelier, and a wrong guess fails the load with its own message.
      return false;
    }
  }
}
