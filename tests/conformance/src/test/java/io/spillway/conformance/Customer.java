package io.spillway.conformance;

import java.util.Objects;
import org.apache.avro.reflect.Nullable;

/** The current version of a POJO. {@link EarlierCustomer} makes the ones before it. */
public final class Customer {
  public int id;
  public String name;

  /** The annotation gives Avro a default for records that lack the field. */
  @Nullable public String city;

  static Customer of(int id, String name, String city) {
    Customer customer = new Customer();
    customer.id = id;
    customer.name = name;
    customer.city = city;
    return customer;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Customer
        && ((Customer) other).id == id
        && Objects.equals(((Customer) other).name, name)
        && Objects.equals(((Customer) other).city, city);
  }

  @Override
  public int hashCode() {
    return Objects.hash(id, name, city);
  }

  @Override
  public String toString() {
    return id + " " + name + " " + city;
  }
}
