package io.spillway.bridge;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlatformTest {
  private static final String MAPPING = "7f3a1c000000-7f3a1c04c000 r-xp 00014000 08:01 1319    ";

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "amd64,   /usr/lib/x86_64-linux-gnu/libc.so.6,  linux-x86_64",
    "amd64,   /usr/lib64/libc-2.17.so,              linux-x86_64",
    "amd64,   /opt/ld-musl-tools/libc.so.6,         linux-x86_64",
    "aarch64, /usr/lib/aarch64-linux-gnu/libc.so.6, linux-aarch64",
    "amd64,   /lib/ld-musl-x86_64.so.1,             linux-musl-x86_64",
    "amd64,   /usr/lib/x86_64-linux-musl/libc.so,   linux-musl-x86_64",
    "amd64,   /lib/ld-musl-x86_64.so.1 (deleted),   linux-musl-x86_64",
    "aarch64, /lib/ld-musl-aarch64.so.1,            linux-musl-aarch64"
  })
  void linuxFollowsTheLibcOfTheProcess(String arch, String libc, String platform)
      throws IOException {
    List<String> lines =
        List.of(MAPPING + "/opt/caf\u00e9/bin/java", MAPPING + libc, MAPPING + "[stack]");
    Path mappings = Files.write(directory.resolve("maps"), lines, ISO_8859_1);

    assertThat(Platform.of("Linux", arch, mappings)).isEqualTo(platform);
  }

  @ParameterizedTest
  @CsvSource({
    "Linux,      amd64,   linux-x86_64",
    "Mac OS X,   aarch64, macos-aarch64",
    "Mac OS X,   x86_64,  macos-x86_64",
    "Windows 11, amd64,   windows 11-x86_64"
  })
  void systemsWithoutProcAreNamedToo(String os, String arch, String platform) {
    assertThat(Platform.of(os, arch, directory.resolve("missing"))).isEqualTo(platform);
  }
}
