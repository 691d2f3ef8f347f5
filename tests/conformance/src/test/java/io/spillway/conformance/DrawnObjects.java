package io.spillway.conformance;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.WeakHashMap;

/** The objects that a drawn job stores, and what its habit makes it do to them. */
final class DrawnObjects {
  private static final int HELD_PER_KEY = 8;

  private final Draw draw;

  /** Each subtask has an instance of the function, and so an object of its own. */
  private final Map<Subtask, Account> refilledBySubtask = new WeakHashMap<>();

  private final Map<Integer, List<Account>> heldByKey = new HashMap<>();
  private final List<Account> toChange = new ArrayList<>();
  private SplittableRandom random;
  private int key;
  private Account refilled;

  DrawnObjects(Draw draw) {
    this.draw = draw;
  }

  /** Leaves out the owner's text, which may be long. */
  static String describe(Account account) {
    if (account == null) {
      return "none";
    }
    int owner = account.owner == null ? -1 : account.owner.length();
    return account.balance + "/" + owner + Arrays.toString(account.deposits);
  }

  void beginRecord(Subtask subtask, int keyNumber, SplittableRandom recordRandom) {
    refilled = refilledBySubtask.computeIfAbsent(subtask, unused -> new Account());
    key = keyNumber;
    random = recordRandom;
    if (random.nextBoolean()) {
      heldByKey.getOrDefault(key, List.of()).forEach(account -> account.deposit(3));
    }
  }

  /** Changes all at once what the record has collected. */
  void endRecord() {
    toChange.forEach(account -> account.deposit(7));
    toChange.clear();
  }

  /** A restart empties the operator's fields. */
  void letGo() {
    heldByKey.clear();
  }

  /**
   * Returns an object that must be stored before state is used in any other way. Until then, a
   * refilled one looks like a change without a write, on which the peers disagree.
   */
  Account next() {
    return fill(draw.habit == Habit.REFILLS_VALUE ? refilled : new Account());
  }

  /** Returns an object that is about to be stored beside others. */
  Account create() {
    return fill(new Account());
  }

  /** Describes an object that state has returned, which the habit may then change or hold. */
  String read(Account account) {
    String description = describe(account);
    // Not at random: two backends may return a map's values in different orders.
    if (account != null && draw.habit == Habit.CHANGES_WHAT_IT_READ) {
      if (key % 3 == 1) {
        account.deposit(7);
      } else {
        toChange.add(account);
      }
    }
    return description;
  }

  /** The same for an object that was looked up by itself. */
  String readOne(Account account) {
    hold(account);
    return read(account);
  }

  private Account fill(Account account) {
    account.owner = "o".repeat(draw.size.paddingBytes + random.nextInt(4));
    account.balance = random.nextInt(1_000_000);
    account.deposits[0] = random.nextInt(10);
    account.deposits[1] = 0;
    if (draw.habit == Habit.CHANGES_WHAT_IT_WROTE) {
      toChange.add(account);
    }
    hold(account);
    return account;
  }

  private void hold(Account account) {
    if (account == null || draw.habit != Habit.HOLDS_OBJECTS) {
      return;
    }
    List<Account> held = heldByKey.computeIfAbsent(key, unused -> new ArrayList<>());
    held.add(account);
    if (held.size() > HELD_PER_KEY) {
      held.remove(0);
    }
  }
}
