package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.tools.ToolProvider;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.util.StringUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A chain of two files in each of two subtasks, whose live sizes are known to the byte. */
class InspectTest {
  private static final String BLOBS = "blobs \"\u00e9\\";
  private static final ValueStateDescriptor<byte[]> BLOB =
      new ValueStateDescriptor<>(BLOBS, BytePrimitiveArraySerializer.INSTANCE);
  private static final int ELEMENTS = 300;
  private static final long[] BY_GROUP = new long[Fixture.SHAPE.maxParallelism];

  /** Six characters, their count, and the byte of the void namespace. */
  private static final int KEY_BYTES = 8;

  /** 203 characters, their count in two bytes, the flag for null, and an integer. */
  private static final int MAP_BYTES = KEY_BYTES + ELEMENTS * 210;

  @TempDir static Path directory;
  private static Path snapshot;
  private static String nameOfTheMap;

  @BeforeAll
  static void takeCheckpoints() throws Exception {
    Coordinator coordinator = new Coordinator(directory, 1);
    var config = Backends.incremental(Backends.spillway(Map.of("mode", "always")));
    try (Operator operator = new Operator(config, Fixture.SHAPE, 2, List.of())) {
      for (int number = 100; number < 200; number++) {
        operator.state("key" + number, BLOB).update(new byte[number]);
      }
      for (int number = 100; number < 100 + ELEMENTS; number++) {
        operator.state("bigmap", Fixture.MAP).put(Fixture.largeElement(number), number);
        operator.subtasks.get(0).pause();
        operator.subtasks.get(1).pause();
      }
      coordinator.take(operator);

      operator.state("key199", BLOB).clear();
      operator.state("key100", BLOB).update(new byte[1000]);
      operator.state("mylist", Fixture.LIST).addAll(List.of("a", "bc"));
      operator
          .select("waiter")
          .timers(Fixture.TIMERS, Namespaces.TEXT)
          .add(new TimerHeapInternalTimer<>(5, "waiter", ""));
      Coordinator.Checkpoint last = coordinator.take(operator);
      assertThat(last.files()).isEqualTo(2);
      snapshot = Metadata.write(directory.resolve("snapshot"), Fixture.SHAPE, last.handles);
      UUID id =
          ((IncrementalKeyedStateHandle) last.handles.get(groupOf("bigmap") / 4))
              .getBackendIdentifier();
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(
          new SecretKeySpec(
              StringUtils.hexStringToByte(id.toString().replace("-", "")), "HmacSHA256"));
      nameOfTheMap =
          StringUtils.byteToHexString(
              mac.doFinal("\7bigmap\0".getBytes(StandardCharsets.UTF_8)), 0, 8);
    }
    for (int number = 100; number < 199; number++) {
      BY_GROUP[groupOf("key" + number)] += KEY_BYTES + 4 + (number == 100 ? 1000 : number);
    }
    BY_GROUP[groupOf("bigmap")] += MAP_BYTES;
    BY_GROUP[groupOf("mylist")] += KEY_BYTES + 6;
    BY_GROUP[groupOf("waiter")] += KEY_BYTES + Long.BYTES;
  }

  @Test
  void countsWhatIsLiveByKeyGroupSubtaskAndState() throws Exception {
    JsonNode operator = operatorIn(new ToolRun("inspect", "--json", snapshot.resolve("_metadata")));

    long total = LongStream.of(BY_GROUP).sum();
    long first = LongStream.of(BY_GROUP).limit(4).sum();
    assertThat(operator.get("liveBytes").asLong()).isEqualTo(total);
    assertThat(numbers(operator.get("bytesByKeyGroup"))).containsExactly(BY_GROUP);
    assertThat(numbers(operator.get("bytesBySubtask"))).containsExactly(first, total - first);
    assertThat(operator.get("keyGroupSkew").asDouble())
        .isCloseTo(8.0 * BY_GROUP[groupOf("bigmap")] / total, within(1e-9));
    assertThat(operator.get("states"))
        .map(state -> state.get("name").asText() + state.get("kind") + state.get("entries"))
        .containsExactly(
            "map\"map\"1", BLOBS + "\"value\"99", "timers\"timers\"1", "list\"list\"1");
    assertThat(operator.at("/states/0/bytes").asLong()).isEqualTo(MAP_BYTES);
  }

  @Test
  void findsTheLargestKeys() throws Exception {
    ToolRun run = new ToolRun("inspect", "--json", "--top=3", "--show-keys", snapshot);

    assertThat(operatorIn(run).at("/states/1/largestKeys"))
        .map(key -> key.get("key").asText() + " " + key.get("bytes") + " " + key.get("keyGroup"))
        .containsExactly(
            "'key100' 1012 " + groupOf("key100"),
            "'key198' 210 " + groupOf("key198"),
            "'key197' 209 " + groupOf("key197"));
  }

  @Test
  void showsKeysOnlyOnRequest() {
    String line = "61.5 KiB  key " + nameOfTheMap + " in group " + groupOf("bigmap");
    assertThat(new ToolRun("inspect", snapshot).output())
        .contains("State 'map' (map): 61.5 KiB, entries: 1", line + "\n", "Key groups: 8, skew")
        .doesNotContain("bigmap", "key100");
    assertThat(new ToolRun("inspect", snapshot, "--json").output())
        .doesNotContain("bigmap", "key100");
    assertThat(new ToolRun("inspect", snapshot, "--show-keys").output())
        .contains(line + ": 'bigmap'\n");
  }

  @Test
  void saysWhatItCannotTellWithoutTheJobsClasses(@TempDir Path work) throws Exception {
    try (Operator operator = new Operator(Backends.hashmap(), Fixture.SHAPE)) {
      operator
          .state("ash", new ValueStateDescriptor<>("number", new NumberSerializer(true)))
          .update(1L);
      Metadata.write(work, Fixture.SHAPE, operator.checkpoint().write());
    }
    assertThat(new ToolRun("inspect", work).output()).contains("State 'number' (value): 13 B");

    String metadata = Files.readString(work.resolve("_metadata"), StandardCharsets.ISO_8859_1);
    Files.writeString(
        work.resolve("_metadata"),
        metadata.replace("NumberSerializer", "NumberSerialiser"),
        StandardCharsets.ISO_8859_1);
    assertThat(new ToolRun("inspect", work).output())
        .contains("Without the classes of [number]", "--job-jar", "Largest: #" + groupOf("ash"))
        .doesNotContain("State 'number'");
    assertThat(new ToolRun("verify", work).output()).contains("were not read", "--job-jar");
    assertThat(new ToolRun("export", work, work.resolve("target")).error(3))
        .contains("[number]", "--job-jar");
    assertThat(work.resolve("target")).doesNotExist();
  }

  @Test
  void classThatOnlyARecordNamesComesFromTheJobsJar(@TempDir Path work) throws Exception {
    Path source =
        Files.writeString(work.resolve("Secret.java"), "public class Secret { int number = 7; }");
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()))
        .isZero();
    Path jar = work.resolve("job.jar");
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
      out.putNextEntry(new JarEntry("Secret.class"));
      Files.copy(work.resolve("Secret.class"), out);
    }
    var anything = new ValueStateDescriptor<>("anything", Object.class);
    try (URLClassLoader job = new URLClassLoader(new URL[] {jar.toUri().toURL()});
        Operator operator = new Operator(Backends.hashmap(), Fixture.SHAPE)) {
      operator
          .state("ash", anything)
          .update(job.loadClass("Secret").getConstructor().newInstance());
      Metadata.write(work, Fixture.SHAPE, operator.checkpoint().write());
    }
    assertThat(new ToolRun("verify", work).error(3)).contains("the class Secret", "--job-jar");
    assertThat(new ToolRun("inspect", work, "--job-jar", jar).output())
        .contains("State 'anything'");
  }

  @Test
  void forecastsEachTier() throws Exception {
    JsonNode roomy = forecast("--memory", "4g", "--slots", 2);
    assertThat(roomy.get("heapBytes").asLong()).isGreaterThan(LongStream.of(BY_GROUP).sum());
    assertThat(roomy.get("managedBytes").asLong() + roomy.get("diskBytes").asLong()).isZero();
    assertThat(roomy.get("obstacles")).isEmpty();

    JsonNode tight = forecast("--heap", "3k", "--managed", "16k", "--slots", 2);
    assertThat(tight.get("heapBytes").asLong()).isZero();
    assertThat(tight.get("managedBytes").asLong()).isBetween(8L << 10, 16L << 10);
    assertThat(tight.get("diskBytes").asLong()).isGreaterThan(MAP_BYTES);
    assertThat(tight.get("obstacles"))
        .map(JsonNode::asText)
        .singleElement()
        .asString()
        .contains("a value of 1004 B");

    assertThat(new ToolRun("inspect", snapshot, "--memory=4g").output())
        .contains("with 1.5 GiB of heap", "No limit is in the way");
    assertThat(new ToolRun("inspect", snapshot, "--memory=9m").error(2))
        .contains("--heap and --managed");
  }

  private static JsonNode forecast(Object... options) throws Exception {
    Object[] command =
        Stream.concat(Stream.of("inspect", "--json", snapshot), Stream.of(options)).toArray();
    return new ObjectMapper().readTree(new ToolRun(command).output()).get("forecast");
  }

  private static JsonNode operatorIn(ToolRun run) throws Exception {
    return new ObjectMapper().readTree(run.output()).at("/operators/0");
  }

  private static long[] numbers(JsonNode array) {
    return new ObjectMapper().convertValue(array, long[].class);
  }

  private static int groupOf(String key) {
    return KeyGroupRangeAssignment.assignToKeyGroup(key, Fixture.SHAPE.maxParallelism);
  }
}
