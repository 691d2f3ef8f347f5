package io.spillway.tool;

import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** One keyed operator, summed up from its subtasks' gauges. Programs read its fields as JSON. */
final class RunningOperator {
  private static final String GROUP = ".spillway.";
  private static final List<String> OF_EACH_SUBTASK =
      List.of(
          "timeShare",
          "accessesPerSecond",
          "hitRate",
          "heapBytes",
          "spilledBytes",
          "managedMemoryBytes",
          "fileBytes");
  private static final List<String> OF_THE_BUSIEST =
      List.of(
          "heapTimeShare",
          "serializerTimeShare",
          "storeTimeShare",
          "diskTimeShare",
          "moveTimeShare",
          "busiestStates",
          "hottestKeys",
          "bottleneck",
          "advice",
          "advisedSpeedUp");

  final String name;
  final int subtasks;
  final double accessesPerSecond;
  final double hitRate;
  final long heapBytes;
  final long spilledBytes;
  final long managedMemoryBytes;
  final long fileBytes;

  /** The accesses of the subtask that has most, over the mean. */
  final double skew;

  /** The one that spends most time in state. The remaining fields are its own. */
  final int busiestSubtask;

  final double timeShare;
  final double heapTimeShare;
  final double serializerTimeShare;
  final double storeTimeShare;
  final double diskTimeShare;
  final double moveTimeShare;
  final List<String> busiestStates;
  final String hottestKeys;
  final String bottleneck;
  final String advice;
  final double advisedSpeedUp;

  private RunningOperator(Gauges gauges) throws Failure {
    name = gauges.operator;
    subtasks = gauges.subtasks;
    gauges.fetch(IntStream.range(0, subtasks).toArray(), OF_EACH_SUBTASK);
    accessesPerSecond = gauges.ofEach("accessesPerSecond").sum();
    double misses =
        IntStream.range(0, subtasks)
            .mapToDouble(
                each ->
                    gauges.number(each, "accessesPerSecond") * (1 - gauges.number(each, "hitRate")))
            .sum();
    double most = gauges.ofEach("accessesPerSecond").max().orElse(0);
    hitRate = most > 0 ? 1 - misses / accessesPerSecond : 1;
    skew = most > 0 ? most * subtasks / accessesPerSecond : 1;
    heapBytes = (long) gauges.ofEach("heapBytes").sum();
    spilledBytes = (long) gauges.ofEach("spilledBytes").sum();
    managedMemoryBytes = (long) gauges.ofEach("managedMemoryBytes").sum();
    fileBytes = (long) gauges.ofEach("fileBytes").sum();

    busiestSubtask =
        IntStream.range(0, subtasks)
            .boxed()
            .max(Comparator.comparingDouble(each -> gauges.number(each, "timeShare")))
            .orElse(0);
    gauges.fetch(new int[] {busiestSubtask}, OF_THE_BUSIEST);
    timeShare = gauges.number(busiestSubtask, "timeShare");
    heapTimeShare = gauges.number(busiestSubtask, "heapTimeShare");
    serializerTimeShare = gauges.number(busiestSubtask, "serializerTimeShare");
    storeTimeShare = gauges.number(busiestSubtask, "storeTimeShare");
    diskTimeShare = gauges.number(busiestSubtask, "diskTimeShare");
    moveTimeShare = gauges.number(busiestSubtask, "moveTimeShare");
    busiestStates =
        gauges.text(busiestSubtask, "busiestStates").lines().collect(Collectors.toList());
    hottestKeys = gauges.text(busiestSubtask, "hottestKeys");
    bottleneck = gauges.text(busiestSubtask, "bottleneck");
    advice = gauges.text(busiestSubtask, "advice");
    advisedSpeedUp = Math.max(1, gauges.number(busiestSubtask, "advisedSpeedUp"));
  }

  /** Those among a vertex's metrics that are on Spillway. */
  static List<RunningOperator> in(RestApi api, String job, JsonObject vertex, List<String> metrics)
      throws Failure {
    String mark = GROUP + "heapBudgetBytes";
    List<RunningOperator> operators = new ArrayList<>();
    for (String metric : metrics) {
      if (metric.endsWith(mark)) {
        String operator = metric.substring(0, metric.length() - mark.length());
        operators.add(new RunningOperator(new Gauges(api, job, vertex, operator)));
      }
    }
    return operators;
  }

  /** A gauge that a subtask lacks, since it is still starting, is zero or empty. */
  private static final class Gauges {
    final String operator;
    final int subtasks;
    private final RestApi api;
    private final String job;
    private final String vertex;
    private final Map<String, String> values = new HashMap<>();

    Gauges(RestApi api, String job, JsonObject vertex, String operator) {
      this.api = api;
      this.job = job;
      this.vertex = vertex.get("id").getAsString();
      this.operator = operator;
      subtasks = vertex.get("parallelism").getAsInt();
    }

    void fetch(int[] indices, List<String> names) throws Failure {
      List<String> ids = new ArrayList<>();
      for (int subtask : indices) {
        names.forEach(gauge -> ids.add(idOf(subtask, gauge)));
      }
      values.putAll(api.metrics(job, vertex, ids));
    }

    DoubleStream ofEach(String gauge) {
      return IntStream.range(0, subtasks).mapToDouble(subtask -> number(subtask, gauge));
    }

    double number(int subtask, String gauge) {
      return Double.parseDouble(values.getOrDefault(idOf(subtask, gauge), "0"));
    }

    String text(int subtask, String gauge) {
      return values.getOrDefault(idOf(subtask, gauge), "");
    }

    private String idOf(int subtask, String gauge) {
      return subtask + "." + operator + GROUP + gauge;
    }
  }
}
