package io.spillway.jobs.recovery;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.v2.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.v2.ListStateDescriptor;
import org.apache.flink.api.common.state.v2.MapStateDescriptor;
import org.apache.flink.api.common.state.v2.ReducingStateDescriptor;
import org.apache.flink.api.common.state.v2.StateDescriptor;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;

/** Lets a function that is written for the first state API run on State V2's synchronous calls. */
final class StateV2Context {
  private StateV2Context() {}

  /** A context whose states are V2's, behind the interfaces of the first API. */
  static RuntimeContext over(RuntimeContext context) {
    return behind(
        RuntimeContext.class,
        (proxy, method, arguments) -> {
          if (!State.class.isAssignableFrom(method.getReturnType())) {
            return call(method, context, arguments);
          }
          StateDescriptor<?> descriptor =
              toV2((org.apache.flink.api.common.state.StateDescriptor<?, ?>) arguments[0]);
          Object state =
              RuntimeContext.class
                  .getMethod(method.getName(), descriptor.getClass())
                  .invoke(context, descriptor);
          Class<?> v2 =
              Class.forName(
                  StateDescriptor.class.getPackageName()
                      + "."
                      + method.getReturnType().getSimpleName());
          return behind(
              method.getReturnType(),
              (same, use, values) ->
                  call(v2.getMethod(use.getName(), use.getParameterTypes()), state, values));
        });
  }

  @SuppressWarnings({"rawtypes", "unchecked"})
  private static StateDescriptor<?> toV2(
      org.apache.flink.api.common.state.StateDescriptor<?, ?> first) {
    first.initializeSerializerUnlessSet(new ExecutionConfig());
    String name = first.getName();
    TypeSerializer serializer = first.getSerializer();
    StateDescriptor<?> second;
    switch (first.getType()) {
      case LIST:
        second =
            new ListStateDescriptor<>(name, ((ListSerializer) serializer).getElementSerializer());
        break;
      case MAP:
        MapSerializer maps = (MapSerializer) serializer;
        second = new MapStateDescriptor<>(name, maps.getKeySerializer(), maps.getValueSerializer());
        break;
      case REDUCING:
        second =
            new ReducingStateDescriptor<>(
                name,
                ((org.apache.flink.api.common.state.ReducingStateDescriptor) first)
                    .getReduceFunction(),
                serializer);
        break;
      case AGGREGATING:
        second =
            new AggregatingStateDescriptor<>(
                name,
                ((org.apache.flink.api.common.state.AggregatingStateDescriptor) first)
                    .getAggregateFunction(),
                serializer);
        break;
      default:
        second = new ValueStateDescriptor<>(name, serializer);
    }
    if (first.getTtlConfig().isEnabled()) {
      second.enableTimeToLive(first.getTtlConfig());
    }
    return second;
  }

  private static <T> T behind(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static Object call(Method method, Object target, Object[] arguments) throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }
}
