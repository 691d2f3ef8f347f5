package io.spillway.format;

import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * What a manifest says of one state or timer queue. Flink's header says it too, but only the job's
 * classes can read that.
 */
@Internal
public final class StoredState {
  public final String name;
  public final Kind kind;

  public StoredState(String name, Kind kind) {
    this.name = name;
    this.kind = kind;
  }

  /** Whether the table has this state's records. A queue may have the name of a state. */
  public boolean owns(Table table) {
    return name.equals(table.name)
        && (table.role == Table.Role.PARTS
            ? kind == Kind.LIST || kind == Kind.MAP
            : (table.role == Table.Role.TIMERS) == (kind == Kind.TIMERS));
  }

  /** How its records are laid out. */
  public enum Kind {
    /** A value, reducing or aggregating state. */
    VALUE(0),
    LIST(1),
    MAP(2),
    TIMERS(3);

    /** Its number in files. */
    final int code;

    Kind(int code) {
      this.code = code;
    }

    /** The kind for Flink's name of a type of state. A timer queue has none. */
    public static Kind named(@Nullable String type) {
      return type == null
          ? TIMERS
          : type.equals("LIST") || type.equals("MAP") ? valueOf(type) : VALUE;
    }

    static @Nullable Kind of(int code) {
      return Stream.of(values()).filter(kind -> kind.code == code).findAny().orElse(null);
    }
  }
}
