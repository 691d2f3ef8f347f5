package io.spillway.restore;

import io.spillway.format.Block;
import io.spillway.format.DataFile;
import io.spillway.format.DataFileReader;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.RestoreStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Downloads, checks and decompresses a few data files at a time, in the order in which they were
 * asked for.
 *
 * <p>A file whose turn has not come never waits with a stream open. Under Flink's limit on
 * connections, that could be the one which an earlier file needs.
 */
final class Prefetcher implements AutoCloseable {
  private static final int THREADS = 4;

  /** For each file. A block has about 256 KiB. */
  private static final int BLOCKS_AHEAD = 4;

  private static final long CANCELLATION_CHECK_MS = 100;

  /** Only its message tells that {@code fs.<scheme>.limit.timeout} has passed. */
  private static final String NO_CONNECTION = "Timeout while waiting for an available stream";

  private static final Object END = new Object();

  private final ExecutorService threads =
      Executors.newFixedThreadPool(THREADS, new ExecutorThreadFactory("spillway-restore"));
  private final KeyGroupRange range;
  private final CloseableRegistry streams;

  Prefetcher(KeyGroupRange range, CloseableRegistry streams) {
    this.range = range;
    this.streams = streams;
  }

  Blocks fetch(DataFile file, StreamStateHandle handle) {
    Blocks blocks = new Blocks(Handles.nameOf(handle));
    threads.execute(
        () -> {
          try {
            blocks.queue.put(download(file, handle, blocks));
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        });
    return blocks;
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }

  /** Returns the queue's last item: {@link #END} or a failure. */
  private Object download(DataFile file, StreamStateHandle handle, Blocks blocks)
      throws InterruptedException {
    boolean mayRetry = blocks.turn.getCount() > 0;
    try (RestoreStream in = new RestoreStream(handle, streams)) {
      DataFileReader reader = new DataFileReader(in, file, blocks.name, range);
      for (Block block = reader.next(); block != null; block = reader.next()) {
        if (blocks.turn.getCount() > 0 && blocks.queue.remainingCapacity() == 0) {
          in.suspend();
          blocks.turn.await();
        }
        blocks.queue.put(block);
        mayRetry = false;
      }
      return END;
    } catch (IOException e) {
      if (!mayRetry || !String.valueOf(e.getMessage()).startsWith(NO_CONNECTION)) {
        return e;
      }
      // An earlier file has had the connection for all that time.
      blocks.turn.await();
      return download(file, handle, blocks);
    } catch (RuntimeException | Error e) {
      return e;
    }
  }

  /** One file's blocks of the restored key groups. */
  final class Blocks {
    private final BlockingQueue<Object> queue = new ArrayBlockingQueue<>(BLOCKS_AHEAD);
    private final CountDownLatch turn = new CountDownLatch(1);
    private final String name;

    private Blocks(String name) {
      this.name = name;
    }

    /** Null at their end. */
    @Nullable Block next() throws IOException {
      turn.countDown();
      Object item = null;
      try {
        while (item == null && !streams.isClosed()) {
          item = queue.poll(CANCELLATION_CHECK_MS, TimeUnit.MILLISECONDS);
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      if (item == null) {
        throw new InterruptedIOException("The restore was cancelled.");
      } else if (item instanceof Throwable) {
        throw FormatException.unreadable(name, (Throwable) item);
      }
      return item == END ? null : (Block) item;
    }
  }
}
