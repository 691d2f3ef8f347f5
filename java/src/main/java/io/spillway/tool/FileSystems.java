package io.spillway.tool;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.DefaultPluginManager;
import org.apache.flink.core.plugin.DirectoryBasedPluginFinder;

/** Reaches the file systems that the cluster reaches. */
final class FileSystems {
  private FileSystems() {}

  /**
   * Reads the settings and the plugins from where Flink's own scripts would, and returns the
   * settings.
   */
  static Configuration initialize(Path flinkHome) throws IOException {
    Path conf = directory(ConfigConstants.ENV_FLINK_CONF_DIR, flinkHome.resolve("conf"));
    Path plugins = directory(ConfigConstants.ENV_FLINK_PLUGINS_DIR, flinkHome.resolve("plugins"));
    Configuration settings =
        Files.exists(conf.resolve("config.yaml")) || Files.exists(conf.resolve("flink-conf.yaml"))
            ? GlobalConfiguration.loadConfiguration(conf.toString())
            : new Configuration();
    // A cluster's limits on streams are for its TaskManagers. The tool needs a few at once.
    Map<String, String> unlimited = new HashMap<>(settings.toMap());
    unlimited.keySet().removeIf(key -> key.matches("fs\\.[^.]+\\.limit\\..+"));
    FileSystem.initialize(
        Configuration.fromMap(unlimited),
        new DefaultPluginManager(
            Files.isDirectory(plugins)
                ? new DirectoryBasedPluginFinder(plugins).findPlugins()
                : List.of(),
            CoreOptions.getPluginParentFirstLoaderPatterns(settings)));
    return settings;
  }

  /** A path without a scheme is a local one, whatever the cluster's default is. */
  static org.apache.flink.core.fs.Path resolve(String path) throws Failure {
    try {
      org.apache.flink.core.fs.Path resolved =
          path.matches("[A-Za-z][A-Za-z0-9+.-]*:/.*")
              ? new org.apache.flink.core.fs.Path(path)
              : org.apache.flink.core.fs.Path.fromLocalFile(new File(path).getAbsoluteFile());
      FileSystem unused = resolved.getFileSystem();
      return resolved;
    } catch (IOException | IllegalArgumentException e) {
      throw new Failure(Failure.MISUSED, "The path " + path + " cannot be used: " + e.getMessage());
    }
  }

  /**
   * What is in a directory, or nothing if it is missing. Asking first whether it exists would not
   * do: an S3 plugin judges that by the first page of a listing, which a server may leave empty.
   */
  static FileStatus[] list(org.apache.flink.core.fs.Path directory) throws IOException {
    try {
      return requireNonNullElse(directory.getFileSystem().listStatus(directory), new FileStatus[0]);
    } catch (FileNotFoundException missing) {
      return new FileStatus[0];
    }
  }

  private static Path directory(String variable, Path fallback) {
    String value = System.getenv(variable);
    return value == null ? fallback : Path.of(value);
  }
}
