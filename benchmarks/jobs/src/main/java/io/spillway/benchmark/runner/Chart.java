package io.spillway.benchmark.runner;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * Draws Spillway's ratios as an SVG, with a row for each scenario and a panel for each peer. It has
 * no background, and its colours are mid-tones that show on both white and black.
 */
final class Chart {
  static final String INK = "#767f8a";
  static final String FASTER = "#2f81f7";
  static final String SLOWER = "#d1701c";

  private static final int TITLES_WIDTH = 340;
  private static final int PANEL_WIDTH = 260;
  private static final int LONGEST_BAR = 195;
  private static final int HEADING_HEIGHT = 30;
  private static final int ROW_HEIGHT = 24;
  private static final int BAR_HEIGHT = 14;
  private static final int BASELINE = 12;
  private static final int GAP = 6;

  private final List<Scenario> scenarios;
  private final Results results;

  Chart(List<Scenario> scenarios, Results results) {
    this.results = results;
    this.scenarios =
        scenarios.stream()
            .filter(
                scenario ->
                    Double.isFinite(results.ratio(scenario.name, Peer.HASHMAP))
                        || Double.isFinite(results.ratio(scenario.name, Peer.BEST_DISK)))
            .collect(Collectors.toList());
  }

  @Override
  public String toString() {
    StringBuilder svg =
        start(
            TITLES_WIDTH + 2 * PANEL_WIDTH,
            top(scenarios.size() + 1),
            "Spillway's throughput as a multiple of other backends'");
    for (int row = 0; row < scenarios.size(); row++) {
      svg.append(text(TITLES_WIDTH - 2 * GAP, top(row), "end", scenarios.get(row).title));
    }
    drawPanel(svg, Peer.HASHMAP, TITLES_WIDTH);
    drawPanel(svg, Peer.BEST_DISK, TITLES_WIDTH + PANEL_WIDTH);
    return svg.append("</svg>\n").toString();
  }

  private void drawPanel(StringBuilder svg, Peer peer, int left) {
    double[] ratios =
        scenarios.stream().mapToDouble(scenario -> results.ratio(scenario.name, peer)).toArray();
    double largest = 1;
    for (double ratio : ratios) {
      largest = Double.isFinite(ratio) ? Math.max(largest, ratio) : largest;
    }
    double unit = LONGEST_BAR / largest;

    svg.append(text(left, GAP, "start", "Speed against " + peer.title.replace("`", "")));
    for (int row = 0; row < ratios.length; row++) {
      double ratio = ratios[row];
      if (Double.isFinite(ratio)) {
        svg.append(
            String.format(
                Locale.ROOT,
                "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n",
                left,
                top(row),
                ratio * unit,
                BAR_HEIGHT,
                ratio >= 1 ? FASTER : SLOWER));
        // The label of a short bar stands clear of the line at 1x.
        double end = left + Math.max(1, ratio) * unit;
        svg.append(text(end + GAP, top(row), "start", Units.number(ratio) + "x"));
      }
    }
    svg.append(
        String.format(
            Locale.ROOT,
            "<path d=\"M%.1f %dV%d\" stroke=\"%s\" stroke-dasharray=\"3 3\"/>\n",
            left + unit,
            top(0) - GAP,
            top(ratios.length) - GAP,
            INK));
    svg.append(text(left + unit, top(ratios.length), "middle", "1x"));
  }

  private static int top(int row) {
    return HEADING_HEIGHT + row * ROW_HEIGHT;
  }

  /** Opens a picture, which the caller closes. */
  static StringBuilder start(int width, int height, String title) {
    return new StringBuilder(
        String.format(
            Locale.ROOT,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%1$d\" height=\"%2$d\""
                + " viewBox=\"0 0 %1$d %2$d\" role=\"img\" font-family=\"sans-serif\""
                + " font-size=\"13\" fill=\"%3$s\">\n<title>%4$s</title>\n",
            width,
            height,
            INK,
            title));
  }

  static String text(double x, int top, String anchor, String words) {
    return String.format(
        Locale.ROOT,
        "<text x=\"%.1f\" y=\"%d\" text-anchor=\"%s\">%s</text>\n",
        x,
        top + BASELINE,
        anchor,
        words.replace("&", "&amp;").replace("<", "&lt;"));
  }
}
