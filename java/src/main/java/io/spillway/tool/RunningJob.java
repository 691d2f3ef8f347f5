package io.spillway.tool;

import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A job as Flink's REST API shows it at one moment. Programs read its fields as JSON. */
final class RunningJob {
  final String id;
  final String name;

  /** The one that spends most time in state comes first. */
  final List<RunningOperator> operators = new ArrayList<>();

  /** Whether each of its tasks has had its metrics collected. */
  transient boolean hasMetrics = true;

  private RunningJob(RestApi api, JsonObject job) throws Failure {
    id = job.get("jid").getAsString();
    name = job.get("name").getAsString();
    for (JsonObject vertex : api.vertices(id)) {
      List<String> metrics = api.metricNames(id, vertex.get("id").getAsString());
      String status = vertex.get("status").getAsString();
      hasMetrics &= status.equals("FINISHED") || (status.equals("RUNNING") && !metrics.isEmpty());
      operators.addAll(RunningOperator.in(api, id, vertex, metrics));
    }
    operators.sort(Comparator.comparingDouble(operator -> -operator.timeShare));
  }

  /** All that run, or those with this id or name. There is at least one. */
  static List<RunningJob> read(RestApi api, @Nullable String wanted) throws Failure {
    List<JsonObject> all = api.jobs();
    List<RunningJob> jobs = new ArrayList<>();
    for (JsonObject job : all) {
      if (job.get("state").getAsString().equals("RUNNING")
          && (wanted == null
              || wanted.equals(job.get("jid").getAsString())
              || wanted.equals(job.get("name").getAsString()))) {
        jobs.add(new RunningJob(api, job));
      }
    }
    if (jobs.isEmpty()) {
      String known =
          all.stream()
              .map(
                  job ->
                      String.format(
                          "%n  %s %s: %s",
                          job.get("jid").getAsString(),
                          job.get("name").getAsString(),
                          job.get("state").getAsString()))
              .collect(Collectors.joining());
      throw new Failure(
          Failure.UNABLE,
          (wanted == null ? "No job" : "No job '" + wanted + "'")
              + " is running at "
              + api.url
              + (known.isEmpty() ? "." : ". It has:" + known));
    }
    return jobs;
  }

  /** What to say while it has no operators. */
  String whyEmpty() {
    return hasMetrics
        ? "Job '"
            + name
            + "' has no keyed state on Spillway. If it has keyed state, set state.backend.type:"
            + " spillway and start it again."
        : "Job '"
            + name
            + "' has no metrics yet. Its tasks may still be restoring, or"
            + " metrics.fetcher.update-interval is 0.";
  }
}
