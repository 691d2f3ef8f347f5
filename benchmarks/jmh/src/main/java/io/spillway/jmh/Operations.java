package io.spillway.jmh;

import static io.spillway.jmh.Operation.read;
import static io.spillway.jmh.Operation.write;

import java.util.List;

/** Every benchmark, in the order of the report. */
final class Operations {
  static final List<Operation<?>> ALL =
      List.of(
          read("value.get", Values::plain, Values::get),
          write("value.update", Values::plain, Values::update),
          write("value.add", Values::plain, Values::update).onNewKeys().undoneBy(Values::clear),
          write("value.clear", Values::plain, Values::clear).undoneBy(Values::fill),
          read("value.getObject", Values::objects, Values::get),
          write("value.updateObject", Values::objects, Values::update),
          write("list.add", Lists.plain(1), Lists::add).undoneBy(Lists::cutBackIfDue),
          write("list.addAll", Lists.plain(Lists.SEVERAL), Lists::addAll)
              .undoneBy(Lists::cutBackIfDue),
          write("list.update", Lists.plain(0), Lists::update),
          read("list.get", Lists.plain(0), Lists::get),
          read("list.iterate", Lists.plain(0), Lists::iterate),
          write("list.clear", Lists.plain(0), Lists::clear).undoneBy(Lists::fill),
          read("map.get", Maps::plain, Maps::get),
          write("map.put", Maps::plain, Maps::put),
          write("map.add", Maps::plain, Maps::add).undoneBy(Maps::removeAdded),
          write("map.putAll", Maps::plain, Maps::putAll),
          read("map.contains", Maps::plain, Maps::contains),
          write("map.remove", Maps::plain, Maps::remove).undoneBy(Maps::put),
          read("map.isEmpty", Maps::plain, Maps::isEmpty),
          read("map.keys", Maps::plain, Maps::keys),
          read("map.values", Maps::plain, Maps::values),
          read("map.entries", Maps::plain, Maps::entries),
          write("map.clear", Maps::plain, Maps::clear).undoneBy(Maps::fill),
          write("reducing.add", Folds::reducing, Folds::add),
          write("aggregating.add", Folds::aggregating, Folds::add),
          read("ttl.value.get", Values::withTtl, Values::get),
          write("ttl.value.update", Values::withTtl, Values::update),
          write("ttl.list.add", Lists.withTtl(1), Lists::add).undoneBy(Lists::cutBackIfDue),
          read("ttl.list.iterate", Lists.withTtl(0), Lists::iterate),
          read("ttl.map.get", Maps::withTtl, Maps::get),
          write("ttl.map.put", Maps::withTtl, Maps::put),
          write("timer.add", Timers::new, Timers::add).onNewKeys().undoneBy(Timers::delete),
          write("timer.delete", Timers::new, Timers::delete).undoneBy(Timers::add),
          read("timer.pollAndAdd", Timers::new, Timers::pollAndAdd));

  private Operations() {}

  static Operation<?> named(String name) {
    return ALL.stream()
        .filter(operation -> operation.name.equals(name))
        .findAny()
        .orElseThrow(
            () -> new IllegalArgumentException("'" + name + "' is none of the operations " + ALL));
  }
}
