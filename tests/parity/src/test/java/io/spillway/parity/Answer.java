package io.spillway.parity;

/** A job's output. Where the job is right, all ids have the same texts. */
public final class Answer {
  public long id;
  public String text;
  public boolean retracts;

  public Answer() {}

  Answer(long id, Object text) {
    this.id = id;
    this.text = String.valueOf(text);
  }
}
