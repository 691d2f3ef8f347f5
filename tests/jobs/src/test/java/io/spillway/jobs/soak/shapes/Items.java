package io.spillway.jobs.soak.shapes;

import java.io.Serializable;
import java.util.SplittableRandom;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;

/** Numbered payloads, whose lengths follow from their numbers. */
final class Items implements Serializable {
  static final TypeInformation<Tuple2<Long, byte[]>> TYPE =
      Types.TUPLE(Types.LONG, Types.PRIMITIVE_ARRAY(Types.BYTE));

  private static final long serialVersionUID = 1L;
  private static final int LEAST_BYTES = 20;

  private final int oneIn;
  private final double exponent;
  private final int mostBytes;

  private Items(int oneIn, double exponent, int mostBytes) {
    this.oneIn = oneIn;
    this.exponent = exponent;
    this.mostBytes = mostBytes;
  }

  /** All are tiny, but for one in so many. */
  static Items rarelyOf(int bytes, int oneIn) {
    return new Items(oneIn, 0, bytes);
  }

  /** By Pareto's law. */
  static Items heavyTailed(double exponent, int mostBytes) {
    return new Items(0, exponent, mostBytes);
  }

  Tuple2<Long, byte[]> make(long number) {
    return Tuple2.of(number, new byte[lengthOf(number)]);
  }

  void check(Tuple2<Long, byte[]> item, long number) {
    Shape.check(item.f0, number);
    Shape.check(item.f1.length, lengthOf(number));
  }

  @Override
  public String toString() {
    return oneIn > 0
        ? "one in " + oneIn + " of " + mostBytes + " bytes"
        : "a tail of " + exponent + " up to " + mostBytes + " bytes";
  }

  private int lengthOf(long number) {
    if (oneIn > 0) {
      return Shape.mix(number) % oneIn == 0 ? mostBytes : LEAST_BYTES;
    }
    return (int)
        Math.min(
            mostBytes,
            LEAST_BYTES / Math.pow(new SplittableRandom(number).nextDouble(), 1 / exponent));
  }
}
