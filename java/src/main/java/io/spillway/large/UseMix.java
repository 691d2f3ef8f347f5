package io.spillway.large;

/**
 * Whether a job uses one state's collections mostly an element at a time. Spilled ones are then
 * spread sooner: each such use of a whole collection reads and writes all of it, while going
 * through a spread one costs a lookup for each part.
 */
final class UseMix {
  private static final int MAX_LEAD = 1024;
  private static final int PIECEMEAL_LIMIT_DIVISOR = 8;

  private final int wholeWeight;
  private int lead;

  /** {@code wholeWeight} is how many uses of an element make up for one of a whole collection. */
  UseMix(int wholeWeight) {
    this.wholeWeight = wholeWeight;
  }

  void noteUseOfElement() {
    if (lead < MAX_LEAD) {
      lead++;
    }
  }

  void noteUseOfWhole() {
    if (lead > 0) {
      lead -= wholeWeight;
    }
  }

  /** The heap above which a spilled collection is spread. */
  long coldLimit(long usualBytes) {
    return lead > MAX_LEAD / 2 ? usualBytes / PIECEMEAL_LIMIT_DIVISOR : usualBytes;
  }
}
