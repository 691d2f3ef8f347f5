package io.spillway.bridge;

import org.apache.flink.annotation.Internal;

/**
 * One thread's part of a restore: key groups of its own, from a chain's newest file to its oldest.
 * It may outlive its store.
 */
@Internal
public final class NativeRestorer implements AutoCloseable {
  private final Handle handle;

  NativeRestorer(long address) {
    handle = new Handle(address, Native::closeRestorer);
  }

  /** Gives a dictionary that the file's values of a state may name. */
  public void addDictionary(int state, int number, byte[] dictionary) {
    Native.addDictionary(handle.get(), state, number, dictionary);
  }

  /**
   * Takes a block of the file. False if it makes no sense.
   *
   * @param plainLength negative unless the payload is compressed with LZ4
   */
  public boolean load(int partition, Kind kind, byte[] payload, int length, int plainLength) {
    return Native.loadBlock(handle.get(), partition, kind.code, payload, length, plainLength);
  }

  /** Stores what is left of the file. Returns false if that makes no sense. */
  public boolean endFile() {
    return Native.endFile(handle.get());
  }

  @Override
  public void close() {
    handle.close();
  }

  /** What a block's records say. */
  public enum Kind {
    WRITES(0),
    TAGGED_WRITES(1),
    DELETES(2),
    DROPS(3);

    private final int code;

    Kind(int code) {
      this.code = code;
    }
  }
}
