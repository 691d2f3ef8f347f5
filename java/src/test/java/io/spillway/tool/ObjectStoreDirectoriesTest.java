package io.spillway.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An object store may deny that a directory exists although there are files in it. */
class ObjectStoreDirectoriesTest {
  @TempDir private File job;

  @BeforeEach
  void leaveOneCompleteCheckpoint() throws IOException {
    Files.createDirectory(job.toPath().resolve("chk-3"));
    Files.createFile(Files.createDirectory(job.toPath().resolve("chk-4")).resolve("_metadata"));
  }

  @Test
  void theNewestCheckpointIsFound() throws Exception {
    assertThat(Snapshot.newestCheckpointIn(new Path("store:" + job)).getName()).isEqualTo("chk-4");
    assertThat(Snapshot.newestCheckpointIn(new Path("store:" + job, "missing"))).isNull();
  }

  @Test
  void anExportIntoItIsRefused() {
    assertThatThrownBy(() -> new Target("store:" + job)).hasMessageContaining("exists");
  }

  public static final class Store implements FileSystemFactory {
    @Override
    public String getScheme() {
      return "store";
    }

    @Override
    public FileSystem create(URI uri) {
      return new LocalFileSystem() {
        @Override
        public boolean exists(Path path) {
          return pathToFile(path).isFile();
        }

        @Override
        public FileStatus[] listStatus(Path path) throws IOException {
          if (!pathToFile(path).exists()) {
            throw new FileNotFoundException(path.toString());
          }
          return super.listStatus(path);
        }
      };
    }
  }
}
