package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.Command;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A process that occupies the machine's spare memory, so that files cannot stay in the page cache.
 * It ends when its standard input closes, as that does however its parent ends. Should memory run
 * out, it is the first that the system kills.
 */
public final class MemoryTaker implements AutoCloseable {
  static final int LEAST_FREE_MEGABYTES = 4096;

  private static final int BLOCK_BYTES = 16 << 20;
  private static final int HEAP_MEGABYTES = 32;
  private static final int READY = 0;

  private final Process process;

  /** Returns once the machine has only {@code freeMegabytes} available. */
  public MemoryTaker(int freeMegabytes) throws IOException {
    process =
        Command.java(
                HEAP_MEGABYTES,
                List.of("-XX:MaxDirectMemorySize=" + Machine.availableBytes()),
                System.getProperty("java.class.path"),
                MemoryTaker.class,
                List.of(Integer.toString(freeMegabytes)))
            .redirectError(Redirect.INHERIT)
            .start();
    // The JVM may print warnings of its own first.
    int next;
    do {
      next = process.getInputStream().read();
    } while (next > READY);
    if (next != READY) {
      throw new IOException("The process that takes memory away did not start");
    }
  }

  /** Takes memory until as many megabytes are left as the only argument says. */
  public static void main(String[] args) throws IOException {
    long freeBytes = Math.max(LEAST_FREE_MEGABYTES, Long.parseLong(args[0])) << 20;
    Files.writeString(Path.of("/proc/self/oom_score_adj"), "1000");
    List<ByteBuffer> blocks = new ArrayList<>();
    while (Machine.availableBytes() - BLOCK_BYTES >= freeBytes) {
      // Allocating writes zeros to every page.
      blocks.add(ByteBuffer.allocateDirect(BLOCK_BYTES));
    }
    System.out.write(READY);
    System.out.flush();
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } finally {
      Reference.reachabilityFence(blocks);
    }
  }

  /** Gives the memory back, and throws if that had happened already. */
  @Override
  public void close() throws IOException {
    boolean held = process.isAlive();
    process.getOutputStream().close();
    process.onExit().join();
    if (!held) {
      throw new IOException("The process that takes memory away ended before the trial");
    }
  }
}
