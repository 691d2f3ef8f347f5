package io.spillway.bridge;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Loads the library that the jar carries for this platform. */
@Internal
public final class NativeLibrary {
  private static final String FILE_NAME = System.mapLibraryName("spillway");

  private static boolean loaded;

  private NativeLibrary() {}

  /**
   * Does nothing if this class loader has the library already.
   *
   * @param scratch where the library is unpacked for the moment of loading
   */
  public static synchronized void load(Path scratch) throws IOException {
    if (!loaded) {
      unpackAndLoad(Platform.current(), scratch);
      loaded = true;
    }
    NativeLog.start();
  }

  private static void unpackAndLoad(String platform, Path scratch) throws IOException {
    try (InputStream library =
        NativeLibrary.class.getResourceAsStream(
            "/io/spillway/native/" + platform + "/" + FILE_NAME)) {
      if (library == null) {
        throw new Unavailable(
            "this jar has none for " + platform,
            "Use a release jar, which serves Linux on x86-64 (glibc or musl) and aarch64 (glibc)"
                + " and macOS on arm64. On another Linux or Mac, build the jar there with"
                + " './gradlew assemble'.",
            null);
      }
      try {
        loadCopy(library, scratch);
      } catch (IllegalCallerException e) {
        throw new Unavailable(
            e.toString(), "Add --enable-native-access=ALL-UNNAMED to env.java.opts.all.", e);
      } catch (IOException | LinkageError e) {
        throw new Unavailable(
            e.toString(),
            "It is unpacked in "
                + scratch
                + ", which must be writable and not mounted noexec: move it with"
                + " process.taskmanager.working-dir or io.tmp.dirs. If that is not the cause,"
                + " build the jar on this system with './gradlew assemble'.",
            e);
      }
    }
  }

  /** The JVM refuses to load one file in two class loaders, so each gets a copy of its own. */
  private static void loadCopy(InputStream library, Path scratch) throws IOException {
    Path dir = Files.createTempDirectory(Files.createDirectories(scratch), "spillway-lib-");
    Path file = dir.resolve(FILE_NAME);
    try {
      Files.copy(library, file);
      System.load(file.toAbsolutePath().toString());
    } finally {
      Files.deleteIfExists(file);
      Files.delete(dir);
    }
  }

  /** The library cannot load here. */
  public static final class Unavailable extends IOException {
    private static final long serialVersionUID = 1L;

    /** The message without the cures. */
    public final String problem;

    Unavailable(String problem, String cure, @Nullable Throwable cause) {
      super(
          "state.backend.type names Spillway, whose native library cannot load: "
              + problem
              + ". "
              + cure
              + " To run tests without spilling, set state.backend.spillable.heap-only-fallback to"
              + " true.",
          cause);
      this.problem = problem;
    }
  }
}
