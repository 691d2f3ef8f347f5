package io.spillway.conformance;

import java.util.Arrays;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;

/** A mutable POJO with a mutable part, which a shallow copy would share. */
public final class Account {
  static final TypeSerializer<Account> SERIALIZER =
      Types.POJO(Account.class).createSerializer(new SerializerConfigImpl());

  public String owner;
  public long balance;
  public int[] deposits = new int[2];

  public Account() {}

  Account(String owner, long balance) {
    this.owner = owner;
    this.balance = balance;
  }

  /** Changes the account in place, at times its serialized length too. */
  Account deposit(int amount) {
    balance += amount;
    deposits[amount & 1]++;
    if (amount % 5 == 0) {
      owner = amount % 10 == 0 ? null : owner + "+";
    }
    return this;
  }

  /** Adds another account to this one. The result does not depend on the order of additions. */
  Account absorb(Account other) {
    owner = null;
    balance += other.balance;
    deposits[0] += other.deposits[0];
    deposits[1] += other.deposits[1];
    return this;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Account && toString().equals(other.toString());
  }

  @Override
  public int hashCode() {
    return toString().hashCode();
  }

  @Override
  public String toString() {
    return owner + ":" + balance + Arrays.toString(deposits);
  }
}
