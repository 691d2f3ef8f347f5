package io.spillway.parity;

/** A job's input: each pass visits all ids, from 0 on. */
public final class Visit {
  public long id;
  public int pass;

  public Visit() {}

  Visit(long id, int pass) {
    this.id = id;
    this.pass = pass;
  }

  String tag() {
    return "tag-" + id % 10;
  }
}
