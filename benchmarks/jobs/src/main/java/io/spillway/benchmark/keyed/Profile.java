package io.spillway.benchmark.keyed;

/** A value that Flink takes for a POJO, for which it and its fields must be public. */
public final class Profile {
  public String name = "";
  public String city = "";
  public long visits;
  public long lastSeen;
  public double spent;
  public int level;

  /** Creates an empty profile. */
  public Profile() {}
}
