package io.spillway.tool;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Joins the pieces of a list, whose length must be written before them. Most lists have one piece,
 * and only the others go through a file.
 */
final class ListSpool implements Closeable {
  private byte @Nullable [] first;
  private @Nullable ScratchFile rest;
  private long length;

  void add(byte[] elements) throws IOException {
    if (first == null) {
      first = elements;
    } else {
      rest = rest == null ? new ScratchFile() : rest;
      rest.out.write(',');
      rest.out.write(elements);
      length++;
    }
    length += elements.length;
  }

  long length() {
    return length;
  }

  /** Writes the list, and starts another. */
  void drainTo(OutputStream out) throws IOException {
    if (first != null) {
      out.write(first);
    }
    if (rest != null) {
      rest.readBack().transferTo(out);
    }
    close();
  }

  @Override
  public void close() throws IOException {
    first = null;
    length = 0;
    if (rest != null) {
      rest.close();
      rest = null;
    }
  }
}
