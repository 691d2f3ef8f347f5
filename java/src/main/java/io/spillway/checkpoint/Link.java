package io.spillway.checkpoint;

import io.spillway.format.DataFile;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.StreamStateHandle;

/** One file of an incremental checkpoint. */
@Internal
public final class Link {
  final DataFile file;
  final StreamStateHandle handle;

  /** The first epoch whose changes its checkpoint lacks. Zero if that is not known. */
  final int nextEpoch;

  public Link(DataFile file, StreamStateHandle handle, int nextEpoch) {
    this.file = file;
    this.handle = handle;
    this.nextEpoch = nextEpoch;
  }
}
