package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import javax.tools.ToolProvider;
import org.apache.flink.util.FileUtils;

/** A class with the name of {@link Customer} and other fields, as an earlier job's jar had it. */
final class EarlierCustomer extends ClassLoader {
  final Class<?> type;

  /** Compiles the class from declarations such as {@code "int id"}. */
  EarlierCustomer(String... fields) throws IOException {
    super(Customer.class.getClassLoader());
    Path directory = Files.createTempDirectory("customer");
    try {
      Path source = directory.resolve("Customer.java");
      Files.writeString(
          source,
          String.format(
              "package %s; public final class Customer { public %s; }",
              Customer.class.getPackageName(), String.join("; public ", fields)));
      int status =
          ToolProvider.getSystemJavaCompiler()
              .run(null, null, null, "-proc:none", "-cp", directory.toString(), source.toString());
      assertThat(status).as("the compiler's exit code").isZero();
      byte[] code = Files.readAllBytes(directory.resolve("Customer.class"));
      type = defineClass(Customer.class.getName(), code, 0, code.length);
    } finally {
      FileUtils.deleteDirectory(directory.toFile());
    }
  }

  /** Takes the value of each of its fields from {@code values}. */
  Object newInstance(Map<String, Object> values) {
    try {
      Object customer = type.getConstructor().newInstance();
      for (Field field : type.getFields()) {
        field.set(customer, values.get(field.getName()));
      }
      return customer;
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }
}
