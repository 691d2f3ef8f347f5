package io.spillway.jobs.harness;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;

/**
 * Works the {@link Gate} of another process through files. The test holds this object, and a copy
 * of it runs as a filter in the source's task.
 */
public final class RemoteGate extends RichFilterFunction<Long> {
  private static final long serialVersionUID = 1L;
  private static final long POLL_MILLIS = 40;
  private static final String LIMIT = "limit";
  private static final String FAIL = "fail";
  private static final String PROGRESS = "progress";

  private final String directory;
  private transient String published;

  /** Starts closed. */
  public RemoteGate(Path directory) throws IOException {
    this.directory = directory.toString();
    allow(0);
    write(PROGRESS, "-1 0 0");
  }

  /** Lets the source emit the records before {@code end}, in this attempt and in later ones. */
  public void allow(long end) throws IOException {
    write(LIMIT, Long.toString(end));
  }

  /** Makes the source's task fail once, so that Flink cancels the others. */
  public void fail() throws IOException {
    Files.createFile(file(FAIL));
  }

  public Progress progress() throws IOException {
    return new Progress(Files.readString(file(PROGRESS)));
  }

  @Override
  public void open(OpenContext unused) throws IOException {
    obey();
    ((StreamingRuntimeContext) getRuntimeContext())
        .getProcessingTimeService()
        .scheduleWithFixedDelay(time -> poll(), POLL_MILLIS, POLL_MILLIS);
  }

  @Override
  public boolean filter(Long position) {
    return true;
  }

  private void poll() throws IOException {
    if (Files.deleteIfExists(file(FAIL))) {
      throw new IllegalStateException("Failing on purpose");
    }
    obey();
    Gate gate = Gate.current();
    List<Long> starts = gate.starts();
    if (!starts.isEmpty()) {
      int attempt = getRuntimeContext().getTaskInfo().getAttemptNumber();
      String progress = attempt + " " + starts.get(starts.size() - 1) + " " + gate.position();
      if (!progress.equals(published)) {
        write(PROGRESS, progress);
        published = progress;
      }
    }
  }

  private void obey() throws IOException {
    Gate.current().allow(Long.parseLong(Files.readString(file(LIMIT))));
  }

  private void write(String name, String text) throws IOException {
    Path draft = Files.writeString(Files.createTempFile(Path.of(directory), name, ""), text);
    Files.move(draft, file(name), ATOMIC_MOVE);
  }

  private Path file(String name) {
    return Path.of(directory, name);
  }

  /** Where the latest attempt of the source's task began, and where it is. */
  public static final class Progress {
    /** Negative until the first one runs. */
    public final long attempt;

    public final long start;
    public final long position;

    private Progress(String line) {
      long[] numbers = Arrays.stream(line.split(" ")).mapToLong(Long::parseLong).toArray();
      attempt = numbers[0];
      start = numbers[1];
      position = numbers[2];
    }
  }
}
