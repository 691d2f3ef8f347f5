package io.spillway.benchmark.runner;

import static io.spillway.benchmark.runner.Chart.text;

import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/**
 * Draws mean, spread and GC time against size as an SVG, with a column for each sweep. A dashed
 * line is the automatic size's figure.
 */
public final class SweepChart {
  private static final int PLOT_WIDTH = 230;
  private static final int PLOT_HEIGHT = 100;
  private static final int AXIS_WIDTH = 60;
  private static final int COLUMN_WIDTH = AXIS_WIDTH + PLOT_WIDTH + 20;
  private static final int LINE_HEIGHT = 22;
  private static final int ROW_HEIGHT = PLOT_HEIGHT + 2 * LINE_HEIGHT + 10;
  private static final int GAP = 7;

  private static final List<Measure> MEASURES =
      List.of(
          new Measure("Mean, records/s", run -> run.get(Figure.RATE), Units::count),
          new Measure(
              "Standard deviation over mean",
              run -> 100 * run.get(Figure.RATE_DEVIATION) / run.get(Figure.RATE),
              percent -> Units.number(percent) + "%"),
          new Measure(
              "GC, of the time", run -> run.get(Figure.GC_MILLIS_PER_SECOND), Units::shareOfTime));

  private final Results results;
  private final StringBuilder svg;

  private SweepChart(int columns, Results results) {
    this.results = results;
    svg =
        Chart.start(
            columns * COLUMN_WIDTH,
            2 * LINE_HEIGHT + MEASURES.size() * ROW_HEIGHT,
            "Throughput, its spread and GC time against size");
  }

  /** Leaves out the points that have not been measured. */
  public static String draw(List<SizeSweep> sweeps, Results results) {
    return new SweepChart(sweeps.size(), results).drawAll(sweeps);
  }

  private String drawAll(List<SizeSweep> sweeps) {
    for (int column = 0; column < sweeps.size(); column++) {
      int left = column * COLUMN_WIDTH + AXIS_WIDTH;
      svg.append(text(left + PLOT_WIDTH / 2.0, 0, "middle", sweeps.get(column).title));
      for (int row = 0; row < MEASURES.size(); row++) {
        drawPlot(sweeps.get(column), MEASURES.get(row), left, 2 * LINE_HEIGHT + row * ROW_HEIGHT);
      }
    }
    String legend = "Across: fixed sizes, in records. Dashed: the automatic size.";
    svg.append(text(AXIS_WIDTH, LINE_HEIGHT + MEASURES.size() * ROW_HEIGHT, "start", legend));
    return svg.append("</svg>\n").toString();
  }

  private void drawPlot(SizeSweep sweep, Measure measure, int left, int top) {
    double[] values = sweep.medians(results, measure.figure).toArray();
    double automatic = results.median(sweep.automatic(), Contender.SPILLWAY, measure.figure);
    double highest =
        DoubleStream.concat(DoubleStream.of(values), DoubleStream.of(automatic))
            .filter(value -> value > 0)
            .max()
            .orElse(1);
    int bottom = top + PLOT_HEIGHT;
    svg.append(text(left, top - LINE_HEIGHT, "start", measure.title));
    svg.append(text(left - GAP, top - GAP, "end", measure.label.apply(highest)));
    svg.append(text(left - GAP, bottom - GAP, "end", "0"));
    add(
        "<path d=\"M%d %dV%dh%d\" fill=\"none\" stroke=\"%s\"/>",
        left, top, bottom, PLOT_WIDTH, Chart.INK);

    StringBuilder points = new StringBuilder();
    double least = sweep.sizes.get(0);
    double span = Math.log(sweep.sizes.get(values.length - 1) / least);
    for (int at = 0; at < values.length; at++) {
      double x = left + PLOT_WIDTH * Math.log(sweep.sizes.get(at) / least) / span;
      double y = bottom - PLOT_HEIGHT * values[at] / highest;
      svg.append(text(x, bottom + GAP, "middle", sweep.sizes.get(at).toString()));
      if (Double.isFinite(y)) {
        add("<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>", x, y, Chart.FASTER);
        points.append(String.format(Locale.ROOT, "%.1f,%.1f ", x, y));
      }
    }
    add("<polyline points=\"%s\" fill=\"none\" stroke=\"%s\"/>", points, Chart.FASTER);
    if (Double.isFinite(automatic)) {
      add(
          "<line x1=\"%d\" x2=\"%d\" y1=\"%.1f\" y2=\"%<.1f\" stroke=\"%s\""
              + " stroke-dasharray=\"5 3\"/>",
          left, left + PLOT_WIDTH, bottom - PLOT_HEIGHT * automatic / highest, Chart.SLOWER);
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void add(String element, Object... values) {
    svg.append(String.format(Locale.ROOT, element, values)).append('\n');
  }

  private static final class Measure {
    final String title;
    final ToDoubleFunction<Run> figure;
    final DoubleFunction<String> label;

    Measure(String title, ToDoubleFunction<Run> figure, DoubleFunction<String> label) {
      this.title = title;
      this.figure = figure;
      this.label = label;
    }
  }
}
