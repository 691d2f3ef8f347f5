package io.spillway.conformance;

import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;

/** The namespaces that a state uses. */
enum Namespaces {
  NONE(VoidNamespaceSerializer.INSTANCE, VoidNamespace.INSTANCE),
  TEXT(StringSerializer.INSTANCE, "", "1", "11", "a long namespace ".repeat(9)),
  TRAPPED(TrappedSerializer.STRINGS, Traces.SECRET, Traces.SECRET + 2);

  final TypeSerializer<Object> serializer;
  final List<Object> all;

  @SuppressWarnings("unchecked")
  Namespaces(TypeSerializer<?> serializer, Object... all) {
    this.serializer = (TypeSerializer<Object>) serializer;
    this.all = List.of(all);
  }

  Object pick(SplittableRandom random) {
    return all.get(random.nextInt(all.size()));
  }
}
