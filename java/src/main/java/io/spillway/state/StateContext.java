package io.spillway.state;

import io.spillway.alias.Aliases;
import io.spillway.key.KeyScope;
import io.spillway.tier.Tiers;
import org.apache.flink.annotation.Internal;

/** What all states of one backend share. */
@Internal
public final class StateContext {
  final Tiers tiers;
  final KeyScope<?> scope;
  final Aliases aliases = new Aliases();

  public StateContext(Tiers tiers, KeyScope<?> scope) {
    this.tiers = tiers;
    this.scope = scope;
  }
}
