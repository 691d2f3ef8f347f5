package io.spillway.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.ProxySelector;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** The few requests that {@code top} makes of a JobManager. It only reads. */
final class RestApi {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** Flink's server refuses a first line of over 4,096 characters. */
  private static final int MAX_QUERY_LENGTH = 2500;

  final String url;
  private final HttpClient client =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(TIMEOUT)
          .proxy(ProxySelector.getDefault())
          .followRedirects(HttpClient.Redirect.NORMAL)
          .build();

  /** Takes an address from a browser too, or one without its scheme. */
  RestApi(String given) throws Failure {
    String address = given.replaceFirst("/*(#.*)?$", "");
    url = address.contains("://") ? address : "http://" + address;
    try {
      HttpRequest.newBuilder(new URI(url));
    } catch (URISyntaxException | IllegalArgumentException e) {
      throw new Failure(
          Failure.MISUSED,
          "'"
              + given
              + "' is not a URL. top takes that of Flink's web interface, such as"
              + " http://localhost:8081.");
    }
  }

  /** Each has a {@code jid}, a {@code name} and a {@code state}. */
  List<JsonObject> jobs() throws Failure {
    return objects(get("/jobs/overview"), "jobs");
  }

  /** Each has an {@code id} and a {@code parallelism}. */
  List<JsonObject> vertices(String job) throws Failure {
    return objects(get("/jobs/" + job), "vertices");
  }

  /** The metrics that any subtask of a vertex has. */
  List<String> metricNames(String job, String vertex) throws Failure {
    List<String> names = new ArrayList<>();
    objects(get(pathOf(job, vertex) + "/subtasks/metrics"))
        .forEach(metric -> names.add(metric.get("id").getAsString()));
    return names;
  }

  /** The values of those that exist. An id is a subtask's index, a dot and a name. */
  Map<String, String> metrics(String job, String vertex, List<String> ids) throws Failure {
    Map<String, String> values = new HashMap<>();
    for (Iterator<String> rest = ids.iterator(); rest.hasNext(); ) {
      StringJoiner query = new StringJoiner(",");
      while (rest.hasNext() && query.length() < MAX_QUERY_LENGTH) {
        query.add(URLEncoder.encode(rest.next(), UTF_8));
      }
      for (JsonObject metric : objects(get(pathOf(job, vertex) + "/metrics?get=" + query))) {
        values.put(metric.get("id").getAsString(), metric.get("value").getAsString());
      }
    }
    return values;
  }

  private static String pathOf(String job, String vertex) {
    return "/jobs/" + job + "/vertices/" + vertex;
  }

  private JsonElement get(String path) throws Failure {
    HttpResponse<String> response;
    try {
      HttpRequest request = HttpRequest.newBuilder(URI.create(url + path)).timeout(TIMEOUT).build();
      response = client.send(request, HttpResponse.BodyHandlers.ofString(UTF_8));
    } catch (IOException | InterruptedException e) {
      throw new Failure(
          Failure.UNABLE,
          "No Flink cluster answers at "
              + url
              + " ("
              + e
              + "). Check the address and rest.port, and that the cluster is running.");
    }
    if (response.statusCode() != HttpURLConnection.HTTP_OK) {
      throw unlikeFlink(
          "status " + response.statusCode() + " for " + path.replaceFirst("\\?.*", ""));
    }
    try {
      return JsonParser.parseString(response.body());
    } catch (JsonParseException e) {
      throw unlikeFlink("something that is not JSON");
    }
  }

  private List<JsonObject> objects(JsonElement parent, String field) throws Failure {
    if (!parent.isJsonObject() || !parent.getAsJsonObject().has(field)) {
      throw unlikeFlink("no list of " + field);
    }
    return objects(parent.getAsJsonObject().get(field));
  }

  private List<JsonObject> objects(JsonElement array) throws Failure {
    if (!array.isJsonArray()
        || !array.getAsJsonArray().asList().stream().allMatch(JsonElement::isJsonObject)) {
      throw unlikeFlink("JSON of another kind");
    }
    List<JsonObject> objects = new ArrayList<>();
    array.getAsJsonArray().forEach(each -> objects.add(each.getAsJsonObject()));
    return objects;
  }

  private Failure unlikeFlink(String answer) {
    return new Failure(
        Failure.UNABLE,
        "The server at "
            + url
            + " answered with "
            + answer
            + ". Check that this is the address of Flink's web interface, and that it needs no"
            + " login.");
  }
}
