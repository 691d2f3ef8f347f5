package io.spillway.async;

import java.util.ArrayList;
import java.util.List;

/**
 * The current namespaces of the states that have any. Each state has one for all records, so a step
 * that runs later brings those of its own time.
 */
final class Namespaces {
  private static final Object[] NONE = {};

  private final List<Holder> states = new ArrayList<>();

  void add(Holder state) {
    states.add(state);
  }

  Object[] save() {
    Object[] saved = states.isEmpty() ? NONE : new Object[states.size()];
    for (int i = 0; i < saved.length; i++) {
      saved[i] = states.get(i).namespace();
    }
    return saved;
  }

  void restore(Object[] saved) {
    for (int i = 0; i < saved.length; i++) {
      states.get(i).restoreNamespace(saved[i]);
    }
  }

  /** A state. */
  interface Holder {
    Object namespace();

    void restoreNamespace(Object namespace);
  }
}
