package io.spillway.benchmark.runner;

import static io.spillway.benchmark.runner.Examples.SUITE;
import static io.spillway.benchmark.runner.Examples.results;
import static io.spillway.benchmark.runner.Examples.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.StringReader;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

@Tag("gate")
class ChartTest {
  @Test
  void eachMeasuredRatioHasABarOfItsLength() throws Exception {
    Results results =
        results(
            run("spillway", 200),
            run("hashmap", 100),
            run("rocksdb", 10),
            run("maps", "spillway", "", 50),
            run("maps", "hashmap", "", 100),
            run("lists", "spillway", "", 50));
    Document svg =
        DocumentBuilderFactory.newDefaultInstance()
            .newDocumentBuilder()
            .parse(
                new InputSource(
                    new StringReader(new Chart(SUITE.scenarios(), results).toString())));

    assertThat(svg.getDocumentElement().getTextContent())
        .contains("20M counters, uniform", "Maps", "2x", "0.5x", "20x")
        .doesNotContain("Lists");
    NodeList bars = svg.getElementsByTagName("rect");
    assertThat(bars.getLength()).isEqualTo(3);
    Element faster = (Element) bars.item(0);
    Element slower = (Element) bars.item(1);
    assertThat(width(faster) / width(slower)).isCloseTo(4, within(0.01));
    assertThat(faster.getAttribute("fill")).isNotEqualTo(slower.getAttribute("fill"));
  }

  private static double width(Element bar) {
    return Double.parseDouble(bar.getAttribute("width"));
  }
}
