package io.spillway.jobs.soak.cluster;

import static io.spillway.jobs.harness.Reading.megabytes;

import io.spillway.jobs.harness.Scratch;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What a TaskManager holds at one moment. */
final class Footprint {
  final long anonymousBytes;
  final long threads;
  final long spillwayThreads;
  final long descriptors;
  final long mappings;
  final long mappedSpillFiles;
  final long spillFiles;
  final long localCopies;

  /** In its working directory. A local copy gains a file with each checkpoint, up to a limit. */
  final long filesOutsideLocalCopies;

  final long diskBytes;

  Footprint(TaskManager taskManager, Path directory) throws IOException {
    anonymousBytes = taskManager.anonymousBytes();
    List<String> names = taskManager.threads();
    threads = names.size();
    spillwayThreads = names.stream().filter(name -> name.startsWith("spillway")).count();
    descriptors = taskManager.descriptors();
    mappings = taskManager.mappings().size();
    mappedSpillFiles = taskManager.spillFiles().size();
    spillFiles = Scratch.spillFilesUnder(directory.toFile());
    List<File> all = new ArrayList<>();
    collect(directory.toFile(), all);
    Set<File> copies =
        all.stream()
            .filter(file -> file.getName().endsWith(".spillway"))
            .map(File::getParentFile)
            .collect(Collectors.toSet());
    localCopies = copies.size();
    filesOutsideLocalCopies =
        all.stream().filter(file -> !copies.contains(file.getParentFile())).count();
    diskBytes = all.stream().mapToLong(File::length).sum();
  }

  /** Unlike {@code Files.walk}, this bears with files that are deleted meanwhile. */
  private static void collect(File file, List<File> all) {
    File[] children = file.listFiles();
    if (children == null) {
      all.add(file);
      return;
    }
    for (File child : children) {
      collect(child, all);
    }
  }

  @Override
  public String toString() {
    return String.format(
        "%d MB anonymous, %d threads, %d descriptors, %d mappings, %d spill files, %d local copies,"
            + " %d MB on disk",
        megabytes(anonymousBytes),
        threads,
        descriptors,
        mappings,
        spillFiles,
        localCopies,
        megabytes(diskBytes));
  }
}
