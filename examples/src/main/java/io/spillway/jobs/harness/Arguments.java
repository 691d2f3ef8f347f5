package io.spillway.jobs.harness;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A command line of {@code --name=value} options and {@code -Dkey=value} Flink settings. */
public final class Arguments {
  private final Map<String, String> options = new LinkedHashMap<>();
  private final Map<String, String> flinkSettings = new LinkedHashMap<>();

  /** Parses {@code args}, refusing any option that is not among {@code names}. */
  public Arguments(List<String> names, String... args) {
    for (String arg : args) {
      int equals = arg.indexOf('=');
      String name = equals > 2 ? arg.substring(2, equals) : "";
      if (arg.startsWith("-D") && !name.isEmpty()) {
        flinkSettings.put(name, arg.substring(equals + 1));
      } else if (arg.startsWith("--") && names.contains(name)) {
        options.put(name, arg.substring(equals + 1));
      } else {
        throw new IllegalArgumentException(
            String.format(
                "Cannot use '%s'. Give -Dkey=value for a Flink setting, or --name=value with one"
                    + " of these names: %s",
                arg, String.join(", ", names)));
      }
    }
  }

  /** Returns an option as it was typed. */
  public Optional<String> text(String name) {
    return Optional.ofNullable(options.get(name));
  }

  /**
   * Returns the parts of an option between matches of {@code separator}, or none if it is unset.
   */
  public List<String> list(String name, String separator) {
    return Pattern.compile(separator)
        .splitAsStream(text(name).orElse(""))
        .filter(part -> !part.isEmpty())
        .collect(Collectors.toList());
  }

  /** Returns an option that must be a whole number above zero. */
  public OptionalInt positive(String name) {
    String value = options.get(name);
    if (value == null) {
      return OptionalInt.empty();
    }
    if (!value.matches("[1-9][0-9]{0,8}")) {
      throw new IllegalArgumentException(
          String.format("--%s takes a whole number from 1 to 999999999, not '%s'", name, value));
    }
    return OptionalInt.of(Integer.parseInt(value));
  }

  /** Returns the settings given with {@code -D}. */
  public Map<String, String> flinkSettings() {
    return Map.copyOf(flinkSettings);
  }
}
