package io.spillway.jobs.soak.cluster;

import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Loopback;
import io.spillway.jobs.harness.Scratch;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A new SeaweedFS on the loopback address, with one bucket. It goes when it is closed. */
final class S3Server implements AutoCloseable {
  static final String BUCKET = "s3://state/";

  private static final String IDENTITIES =
      "{'identities': [{'name': 'anonymous', 'actions': ['List', 'Write']}, {'name': 'flink',"
          + " 'actions': ['Admin'], 'credentials': [{'accessKey': 'flink', 'secretKey': '%s'}]}]}";

  private final Scratch scratch = new Scratch();
  private final Path log = scratch.root().resolve("log");
  private final String secret = UUID.randomUUID().toString();
  private final int port = Loopback.freePort();
  private final int filerPort = Loopback.freePort();
  private final HttpClient http = HttpClient.newHttpClient();
  private final Process process;
  private final Thread onShutdown;

  /** Returns once the bucket can be used. */
  S3Server() throws Exception {
    process =
        new ProcessBuilder(command())
            .directory(scratch.root().toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    onShutdown = new Thread(process::destroyForcibly);
    Runtime.getRuntime().addShutdownHook(onShutdown);
    Await.until("the S3 server's bucket", this::createBucket);
  }

  /** Flink's options, for either plugin. With them, neither asks for a region or for a role. */
  Map<String, String> settings() {
    return Map.ofEntries(
        Map.entry("s3.endpoint", url(port)),
        Map.entry("s3.region", "us-east-1"),
        Map.entry("s3.path-style-access", "true"),
        Map.entry("s3.access-key", "flink"),
        Map.entry("s3.secret-key", secret),
        Map.entry("presto.s3.use-instance-credentials", "false"));
  }

  /** The URIs of the objects under a URI. */
  List<String> list(String uri) throws Exception {
    String query = "/state?list-type=2&prefix=" + uri.substring(BUCKET.length());
    HttpResponse<String> listing = send("GET", url(port) + query);
    if (!listing.body().contains("<IsTruncated>false")) {
      throw new IOException("The listing is not whole: " + listing.body());
    }
    return Pattern.compile("<Key>([^<]*[^/<])</Key>")
        .matcher(listing.body())
        .results()
        .map(key -> BUCKET + key.group(1))
        .collect(Collectors.toList());
  }

  /**
   * Unlike Amazon's, this server has an object for each directory. The presto plugin takes that for
   * a file unless it has this type, and Flink then cannot restore from it on any backend.
   */
  String markAsDirectory(String uri) throws Exception {
    String url = url(port) + "/state/" + uri.substring(BUCKET.length()) + "/";
    HttpResponse<String> response = send("PUT", url, "application/x-directory");
    if (response.statusCode() != 200) {
      throw new IOException("The directory was not marked: " + response.body());
    }
    return uri;
  }

  @Override
  public void close() throws IOException {
    Command.stop(process.toHandle());
    Runtime.getRuntime().removeShutdownHook(onShutdown);
    scratch.close();
  }

  private List<String> command() throws IOException {
    Path identities = scratch.root().resolve("identities.json");
    Files.writeString(identities, String.format(IDENTITIES, secret).replace('\'', '"'));
    List<String> command =
        new ArrayList<>(
            List.of(
                Fork.property("seaweedfs"),
                "-logtostderr",
                "server",
                "-dir=.",
                "-ip=" + Loopback.ADDRESS,
                "-ip.bind=" + Loopback.ADDRESS,
                "-master.telemetry=false",
                "-master.port=" + Loopback.freePort(),
                "-master.volumeSizeLimitMB=256",
                "-volume.port=" + Loopback.freePort(),
                "-volume.max=32",
                "-volume.preStopSeconds=0",
                "-filer.port=" + filerPort,
                "-filer.localSocket=filer.sock",
                "-s3",
                "-s3.port=" + port,
                "-s3.port.iceberg=0",
                "-s3.localSocket=s3.sock",
                "-s3.config=" + identities));
    for (String service : List.of("master", "volume", "filer", "s3")) {
      command.add("-" + service + ".port.grpc=" + Loopback.freePort());
    }
    return command;
  }

  /** A bucket is a directory of the filer. */
  private boolean createBucket() throws Exception {
    if (!process.isAlive()) {
      throw new IOException("The S3 server has ended: " + Files.readString(log));
    }
    try {
      send("POST", url(filerPort) + "/buckets/state/");
      return send("GET", url(port) + "/state?list-type=2").statusCode() == 200;
    } catch (ConnectException notYet) {
      return false;
    }
  }

  private HttpResponse<String> send(String method, String url, String... types) throws Exception {
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url)).timeout(Fork.PATIENCE);
    Stream.of(types).forEach(type -> request.header("Content-Type", type));
    return http.send(
        request.method(method, HttpRequest.BodyPublishers.noBody()).build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private static String url(int port) {
    return "http://" + Loopback.ADDRESS + ":" + port;
  }
}
