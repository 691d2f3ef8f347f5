package io.spillway.conformance;

import java.util.Arrays;

/** POJOs for keys, which differ in what their {@code equals} and {@code hashCode} cover. */
public final class KeyPojos {
  private KeyPojos() {}

  /** Both cover all fields. */
  public static final class Whole {
    public long id;
    public String tag;

    @Override
    public boolean equals(Object other) {
      return other instanceof Whole && id == ((Whole) other).id && tag.equals(((Whole) other).tag);
    }

    @Override
    public int hashCode() {
      return 31 * Long.hashCode(id) + tag.hashCode();
    }
  }

  /** Both leave a field out. */
  public static final class Partial {
    public long id;
    public long lastSeen;

    @Override
    public boolean equals(Object other) {
      return other instanceof Partial && id == ((Partial) other).id;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(id);
    }
  }

  /** Has just what a stream key needs to find its key group. */
  @SuppressWarnings("checkstyle:EqualsHashCode")
  public static final class HashOnly {
    public int[] id = new int[1];

    @Override
    public int hashCode() {
      return Arrays.hashCode(id);
    }
  }

  /** Has neither. */
  public static final class Bare {
    public long id;
    public String tag;
  }
}
