package io.spillway.format;

import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What a run of records in a data file belongs to. */
@Internal
public final class Table {
  /** The name of the state or the timer queue. */
  public final String name;

  public final Role role;

  public Table(String name, Role role) {
    this.name = name;
    this.role = role;
  }

  /** What kind of table it is. */
  public enum Role {
    /** A state's entries. */
    ENTRIES(0),
    /** The parts of a state's split lists or maps. */
    PARTS(1),
    /** A queue's timers. */
    TIMERS(2);

    /** Its number in files. */
    final int code;

    Role(int code) {
      this.code = code;
    }

    static @Nullable Role of(int code) {
      return Stream.of(values()).filter(role -> role.code == code).findAny().orElse(null);
    }
  }
}
