package io.spillway.state;

import io.spillway.alias.Aliases;
import io.spillway.key.KeyScope;
import io.spillway.storage.Storage;
import io.spillway.table.Tiers;
import org.apache.flink.annotation.Internal;

/** What all states of one backend share. */
@Internal
public final class StateContext {
  final Storage storage;
  final Tiers tiers;
  final KeyScope<?> scope;
  final Aliases aliases = new Aliases();

  public StateContext(Storage storage, KeyScope<?> scope) {
    this.storage = storage;
    this.tiers = storage.tiers;
    this.scope = scope;
  }
}
