package io.spillway.jobs.harness;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.util.FileUtils;

/** A temporary directory that goes when it is closed, or when the JVM is told to stop. */
public final class Scratch implements AutoCloseable {
  private final Path root;
  private final Thread onShutdown;

  /** Creates a directory under {@code java.io.tmpdir}. */
  public Scratch() throws IOException {
    Path directory = Files.createTempDirectory("spillway-job-");
    root = directory;
    onShutdown = new Thread(() -> FileUtils.deleteDirectoryQuietly(directory.toFile()));
    Runtime.getRuntime().addShutdownHook(onShutdown);
  }

  /** Counts Spillway's files at any depth of a directory that may change meanwhile. */
  public static int spillFilesUnder(File directory) {
    File[] children = directory.listFiles();
    if (children == null) {
      return directory.getName().matches("spillway-.*\\.spill") ? 1 : 0;
    }
    int count = 0;
    for (File child : children) {
      count += spillFilesUnder(child);
    }
    return count;
  }

  /** Returns the directory. */
  public Path root() {
    return root;
  }

  @Override
  public void close() throws IOException {
    FileUtils.deleteDirectory(root.toFile());
    Runtime.getRuntime().removeShutdownHook(onShutdown);
  }
}
