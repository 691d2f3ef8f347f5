package io.spillway.state;

import io.spillway.config.Semantics;
import io.spillway.table.Sharing;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;

/**
 * Who registers a state or a timer queue. Flink's SQL operators are written to be right on both of
 * its backends, so they are spared what keeps a job's own code right: sorted maps, copies of keys,
 * and the watch on objects that are changed or stored again. Nothing but the stack tells them
 * apart.
 */
@Internal
public enum StateUser {
  /** The job's own code, or an operator that holds the job's objects. */
  JOB,
  SQL_OPERATOR,

  /** Flink, as it applies a changelog to restored state. It keeps no object that it has stored. */
  CHANGELOG_REPLAY,
  /**
   * An OVER aggregate. One that is not ordered by time stores one accumulator under many map keys,
   * and compares it with what it gets back, which works only on copies.
   */
  SQL_OVER_AGGREGATE;

  private static final String SQL = "org.apache.flink.table.runtime.";

  /** These give state to the job's own functions. */
  private static final List<String> FOR_THE_JOB =
      List.of(SQL + "dataview.", SQL + "operators.process.", SQL + "operators.python.");

  private static final List<String> IN_BETWEEN =
      List.of("org.apache.flink.", "io.spillway.state.", "io.spillway.keyed.");

  /** The first caller that is not part of the state API. */
  public static StateUser ofCaller() {
    String caller =
        StackWalker.getInstance()
            .walk(
                frames ->
                    frames
                        .map(StackWalker.StackFrame::getClassName)
                        .filter(name -> name.startsWith(SQL) || !isIn(IN_BETWEEN, name))
                        .findFirst())
            .orElse("");
    if (!caller.startsWith(SQL) || isIn(FOR_THE_JOB, caller)) {
      return JOB;
    }
    return caller.startsWith(SQL + "operators.over.") ? SQL_OVER_AGGREGATE : SQL_OPERATOR;
  }

  /** Whether it never changes a key that it has handed in or got back. */
  public boolean leavesKeys(Semantics semantics) {
    return this != JOB && semantics == Semantics.HASHMAP;
  }

  Sharing sharing(Semantics semantics, TypeSerializer<?> values) {
    if (semantics == Semantics.ROCKSDB || (this == SQL_OVER_AGGREGATE && mapsToRows(values))) {
      return Sharing.COPIED;
    }
    return this == JOB ? Sharing.SHARED : Sharing.WRITTEN_BACK;
  }

  /** The aggregates that are ordered by time map each timestamp to a list. */
  private static boolean mapsToRows(TypeSerializer<?> values) {
    return values instanceof MapSerializer
        && !(((MapSerializer<?, ?>) values).getValueSerializer() instanceof ListSerializer);
  }

  private static boolean isIn(List<String> packages, String className) {
    return packages.stream().anyMatch(className::startsWith);
  }
}
