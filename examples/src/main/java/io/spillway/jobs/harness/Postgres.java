package io.spillway.jobs.harness;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;

/** A new PostgreSQL server on the loopback address. It goes when it is closed, or with this JVM. */
public final class Postgres implements AutoCloseable {
  private static final File DEBIAN_VERSIONS = new File("/usr/lib/postgresql");

  /** The server refuses to run as root, and another user may not reach root's directories. */
  private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

  private static final String OTHER_USER = "nobody";
  private static final String OPEN_TO_ALL = "/tmp";

  private final Path programs = findPrograms();
  private final String password = UUID.randomUUID().toString();
  private final int port = Loopback.freePort();
  private final Path home;
  private final Thread onShutdown;

  private Postgres() throws IOException {
    Path parent = Path.of(IS_ROOT ? OPEN_TO_ALL : System.getProperty("java.io.tmpdir"));
    home = Files.createTempDirectory(parent, "spillway-postgres-");
    onShutdown = new Thread(this::remove);
    Runtime.getRuntime().addShutdownHook(onShutdown);
  }

  /** Returns once the server takes connections. */
  public static Postgres start() throws IOException, InterruptedException {
    Postgres server = new Postgres();
    server.boot();
    return server;
  }

  /** Returns a JDBC URL, with the user and the password in it. */
  public String url() {
    return "jdbc:postgresql://"
        + Loopback.ADDRESS
        + ":"
        + port
        + "/postgres?user=job&password="
        + password;
  }

  @Override
  public void close() {
    remove();
    Runtime.getRuntime().removeShutdownHook(onShutdown);
  }

  private void boot() throws IOException, InterruptedException {
    Files.writeString(home.resolve("password"), password);
    if (IS_ROOT) {
      for (Path path : List.of(home.resolve("password"), home)) {
        Files.setOwner(
            path,
            home.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(OTHER_USER));
      }
    }
    run("initdb", "-Ujob", "--pwfile=password", "-Ascram-sha-256", "--no-locale", "--no-sync");
    String options = "-h " + Loopback.ADDRESS + " -p " + port + " -c unix_socket_directories=";
    run("pg_ctl", "start", "--wait", "--log=server.log", "--options=" + options);
  }

  private void remove() {
    try {
      if (Files.exists(home.resolve("data/postmaster.pid"))) {
        run("pg_ctl", "stop", "--wait", "--mode=immediate");
      }
      FileUtils.deleteDirectory(home.toFile());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("PostgreSQL is left in " + home, e);
    }
  }

  private void run(String program, String... args) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    if (IS_ROOT) {
      command.addAll(
          List.of("setpriv", "--reuid=" + OTHER_USER, "--regid=65534", "--clear-groups"));
    }
    command.addAll(List.of(programs.resolve(program).toString(), "--pgdata=data"));
    command.addAll(List.of(args));
    Process process =
        new ProcessBuilder(command).directory(home.toFile()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.waitFor() != 0) {
      Path log = home.resolve("server.log");
      throw new IOException(
          program + " failed: " + output + (Files.exists(log) ? Files.readString(log) : ""));
    }
  }

  /** Debian keeps them off the path. */
  private static Path findPrograms() throws IOException {
    Stream<Path> onPath =
        Pattern.compile(File.pathSeparator).splitAsStream(System.getenv("PATH")).map(Path::of);
    Stream<Path> ofDebian =
        Stream.ofNullable(DEBIAN_VERSIONS.listFiles())
            .flatMap(Stream::of)
            .map(version -> version.toPath().resolve("bin"));
    return Stream.concat(onPath, ofDebian)
        .filter(directory -> Files.isExecutable(directory.resolve("initdb")))
        .findFirst()
        .orElseThrow(
            () ->
                new IOException(
                    "PostgreSQL is missing: its initdb is neither on the PATH nor under "
                        + DEBIAN_VERSIONS
                        + ". Install it, on Debian with 'apt-get install postgresql'."));
  }
}
