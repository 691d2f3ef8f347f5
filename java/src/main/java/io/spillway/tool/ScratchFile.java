package io.spillway.tool;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/**
 * A private file that is written and then read. On Unix it loses its name as it is opened, so not
 * even a killed process leaves it behind.
 */
final class ScratchFile implements Closeable {
  private static final int BUFFER_BYTES = 16 << 10;

  final DataOutputStream out;
  private final FileChannel file;

  ScratchFile() throws IOException {
    file = FileChannel.open(Files.createTempFile("spillway-", null), READ, WRITE, DELETE_ON_CLOSE);
    out =
        new DataOutputStream(
            new BufferedOutputStream(Channels.newOutputStream(file), BUFFER_BYTES));
  }

  /** Ends the writing. The stream needs no closing. */
  DataInputStream readBack() throws IOException {
    out.flush();
    return new DataInputStream(
        new BufferedInputStream(Channels.newInputStream(file.position(0)), BUFFER_BYTES));
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
