package io.spillway.benchmark.runner;

import java.math.BigDecimal;
import java.math.MathContext;

/** Writes figures to three significant digits. */
final class Units {
  private static final MathContext DIGITS = new MathContext(3);

  private Units() {}

  static String number(double value) {
    return Double.isFinite(value)
        ? BigDecimal.valueOf(value).round(DIGITS).stripTrailingZeros().toPlainString()
        : "unknown";
  }

  static String count(double value) {
    return scaled(value, 1000, "", "K", "M");
  }

  static String time(double nanos) {
    return scaled(nanos, 1000, " ns", " us", " ms", " s");
  }

  static String bytes(double bytes) {
    return scaled((double) Math.round(bytes / (1 << 20)), 1024, " MB", " GB");
  }

  static String shareOfTime(double millisPerSecond) {
    return number(millisPerSecond / 10) + "%";
  }

  private static String scaled(double value, int step, String... units) {
    int unit = 0;
    double rest = value;
    while (rest >= 999.5 && unit < units.length - 1) {
      rest /= step;
      unit++;
    }
    return number(rest) + units[unit];
  }
}
