package io.spillway.conformance;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.java.typeutils.runtime.RowSerializer;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.formats.avro.typeutils.AvroSerializer;
import org.apache.flink.types.Row;

/** A type as one job wrote it, and as the next job reads it. */
final class TypeChange {
  private static final ClassLoader OWN_CLASSES = TypeChange.class.getClassLoader();
  private static final Function<Class<?>, TypeSerializer<?>> POJO =
      type -> Types.POJO(type).createSerializer(new SerializerConfigImpl());

  /** By reflection: Flink evolves the schemas of classes, but not those of generic records. */
  private static final Function<Class<?>, TypeSerializer<?>> AVRO = AvroSerializer::new;

  final Version before;

  /** Its elements are what those of {@link #before} must become. */
  final Version after;

  private final String name;

  private TypeChange(String name, Version before, Version after) {
    this.name = name;
    this.before = before;
    this.after = after;
  }

  static List<TypeChange> allowed() throws IOException {
    EarlierCustomer withoutCity = new EarlierCustomer("int id", "String name");
    // Fields are written in the order of their names, so this one moves one that stays.
    EarlierCustomer withFax =
        new EarlierCustomer("int id", "String name", "String city", "String fax");
    EarlierCustomer faxForCity = new EarlierCustomer("int id", "String name", "String fax");
    return List.of(
        new TypeChange("POJO gains a field", earlier(POJO, withoutCity), current(POJO, null)),
        new TypeChange("POJO loses a field", earlier(POJO, withFax), current(POJO, "Ur")),
        new TypeChange("POJO swaps a field", earlier(POJO, faxForCity), current(POJO, null)),
        new TypeChange("Avro gains a field", earlier(AVRO, withoutCity), current(AVRO, null)),
        new TypeChange("Avro loses a field", earlier(AVRO, withFax), current(AVRO, "Ur")),
        new TypeChange(
            "Kryo's registrations swap", kryo(Cat.class, Dog.class), kryo(Dog.class, Cat.class)),
        new TypeChange(
            "Kryo gains registrations in front",
            kryo(Cat.class),
            kryo(UUID.class, Dog.class, Cat.class)),
        new TypeChange(
            "Row's POJO gains a field",
            inRow(earlier(POJO, withoutCity)),
            inRow(current(POJO, null))),
        new TypeChange(
            "Row's fields are renamed",
            numberedRows(Types.ROW_NAMED(new String[] {"id", "name"}, Types.INT, Types.STRING)),
            numberedRows(Types.ROW_NAMED(new String[] {"no", "title"}, Types.INT, Types.STRING))));
  }

  static List<TypeChange> refused() throws IOException {
    Version rows = numberedRows(Types.ROW(Types.INT, Types.STRING));
    EarlierCustomer longId = new EarlierCustomer("long id", "String name");
    EarlierCustomer withoutName = new EarlierCustomer("int id");
    return List.of(
        new TypeChange("POJO narrows a field", earlier(POJO, longId), current(POJO, null)),
        new TypeChange("Avro narrows a field", earlier(AVRO, longId), current(AVRO, null)),
        new TypeChange(
            "Avro gains a field without a default",
            earlier(AVRO, withoutName),
            current(AVRO, null)),
        new TypeChange("Kryo's class changes", kryo(), of(Types.GENERIC(Cat.class), Cat::new)),
        new TypeChange(
            "Row gains a field",
            rows,
            of(Types.ROW(Types.INT, Types.STRING, Types.INT), id -> Row.of(id, nameOf(id), null))),
        new TypeChange(
            "Row's field changes its type",
            rows,
            of(Types.ROW(Types.LONG, Types.STRING), id -> Row.of((long) id, nameOf(id)))));
  }

  private static String nameOf(int id) {
    return "The customer whose number in the shop's books is " + id;
  }

  private static Version of(TypeInformation<?> type, IntFunction<Object> elements) {
    return new Version(
        OWN_CLASSES, () -> type.createSerializer(new SerializerConfigImpl()), elements);
  }

  private static Version current(Function<Class<?>, TypeSerializer<?>> format, String city) {
    return new Version(
        OWN_CLASSES, () -> format.apply(Customer.class), id -> Customer.of(id, nameOf(id), city));
  }

  private static Version earlier(
      Function<Class<?>, TypeSerializer<?>> format, EarlierCustomer customer) {
    return new Version(
        customer,
        () -> format.apply(customer.type),
        id ->
            customer.newInstance(
                Map.of("id", id, "name", nameOf(id), "city", "Ur", "fax", "555-" + id)));
  }

  private static Version kryo(Class<?>... registrations) {
    SerializerConfigImpl config = new SerializerConfigImpl();
    for (Class<?> registration : registrations) {
      config.registerKryoType(registration);
    }
    return new Version(
        OWN_CLASSES,
        () -> new KryoSerializer<>(Pet.class, config),
        id -> id % 2 == 0 ? new Cat(id) : new Dog(id));
  }

  private static Version numberedRows(TypeInformation<Row> type) {
    return of(type, id -> Row.of(id, nameOf(id)));
  }

  private static Version inRow(Version field) {
    return new Version(
        field.classes,
        () ->
            new RowSerializer(
                new TypeSerializer<?>[] {field.newSerializer(), IntSerializer.INSTANCE}),
        id -> Row.of(field.element(id), id));
  }

  @Override
  public String toString() {
    return name;
  }

  /** One version of a type, with an element for each number. */
  static final class Version {
    /** The class loader of a job that has this version. */
    final ClassLoader classes;

    private final Supplier<TypeSerializer<?>> serializers;
    private final IntFunction<Object> elements;

    Version(
        ClassLoader classes,
        Supplier<TypeSerializer<?>> serializers,
        IntFunction<Object> elements) {
      this.classes = classes;
      this.serializers = serializers;
      this.elements = elements;
    }

    @SuppressWarnings("unchecked")
    TypeSerializer<Object> newSerializer() {
      return (TypeSerializer<Object>) serializers.get();
    }

    Object element(int number) {
      return elements.apply(number);
    }
  }

  /** Its subclasses have the same fields, so only Kryo's tag tells their bytes apart. */
  private abstract static class Pet {
    private final String owner;

    Pet(int id) {
      owner = nameOf(id);
    }

    @Override
    public boolean equals(Object other) {
      return other != null && other.getClass() == getClass() && ((Pet) other).owner.equals(owner);
    }

    @Override
    public int hashCode() {
      return owner.hashCode();
    }

    @Override
    public String toString() {
      return getClass().getSimpleName() + " of " + owner;
    }
  }

  private static final class Cat extends Pet {
    Cat(int id) {
      super(id);
    }
  }

  private static final class Dog extends Pet {
    Dog(int id) {
      super(id);
    }
  }
}
