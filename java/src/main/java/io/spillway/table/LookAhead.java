package io.spillway.table;

import io.spillway.bridge.Need;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Learns which states a record uses, so that the disk can read their entries together. The state
 * that a record uses first is its <i>leader</i>, and so is the queue of a timer that fires. Those
 * that usually come after a leader are its <i>followers</i>.
 *
 * <p>It hears of accesses only while reads wait for the disk.
 */
@Internal
public final class LookAhead {
  /** A needless prefetch costs about a tenth of a miss. So one use outweighs several records. */
  private static final int USE_WEIGHT = 4;

  private static final int MAX_SCORE = 32;

  private final List<Member> members = new ArrayList<>();
  private @Nullable Member leader;
  private int record;

  /** The key of a timer that has begun to fire and has used no state so far. */
  private @Nullable Object firingKey;

  /** The states that the record has used, and those whose elements it has gone through. */
  private long used;

  private long scanned;

  /** Adds a state or, without a target, a timer queue. */
  public Member join(TypeSerializer<?> namespaces, @Nullable Target target) {
    Member member = new Member(namespaces, target, members.size());
    members.add(member);
    return member;
  }

  private void begin(Member newLeader) {
    if (leader != null) {
      for (int i = 0; i < Math.min(members.size(), Long.SIZE); i++) {
        leader.uses[i] = rescore(leader.uses[i], (used >>> i & 1) != 0);
        if ((used >>> i & 1) != 0) {
          leader.scans[i] = rescore(leader.scans[i], (scanned >>> i & 1) != 0);
        }
      }
    }
    leader = newLeader;
    used = 0;
    scanned = 0;
  }

  private static byte rescore(byte score, boolean happened) {
    return (byte) (happened ? Math.min(score + USE_WEIGHT, MAX_SCORE) : Math.max(score - 1, 0));
  }

  private static boolean isUsual(byte score) {
    return score > MAX_SCORE / 2;
  }

  /** A state whose entries can be read ahead. */
  public interface Target {
    /** See {@link Prefetcher#prefetch}. */
    boolean prefetch(int group, Object key, Object namespace, Need need, int round);
  }

  /** A state or a timer queue. Only the first 64 of a backend can be followers. */
  public final class Member {
    private final TypeSerializer<?> namespaces;
    private final @Nullable Target target;
    private final long bit;
    private final byte[] uses = new byte[Long.SIZE];
    private final byte[] scans = new byte[Long.SIZE];

    private Member(TypeSerializer<?> namespaces, @Nullable Target target, int position) {
      this.namespaces = namespaces;
      this.target = target;
      bit = position < Long.SIZE ? 1L << position : 0;
    }

    /** Notes that one of its timers fires, under a key in normal form. */
    public void noteFiring(Object key) {
      begin(this);
      firingKey = key;
    }

    public boolean hasFollowers() {
      for (int i = 0; i < Math.min(members.size(), Long.SIZE); i++) {
        if (members.get(i) != this && isUsual(uses[i])) {
          return true;
        }
      }
      return false;
    }

    /** Takes a round of prefetching for its followers. True if none has a read left to start. */
    public boolean prefetchFollowers(int group, Object key, Object namespace, int round) {
      boolean isReady = true;
      for (int i = 0; i < Math.min(members.size(), Long.SIZE); i++) {
        Member follower = members.get(i);
        if (follower == this || follower.target == null || !isUsual(uses[i])) {
          continue;
        }
        boolean hasNone = follower.namespaces instanceof VoidNamespaceSerializer;
        if (hasNone || follower.namespaces.equals(namespaces)) {
          isReady &=
              follower.target.prefetch(
                  group,
                  key,
                  hasNone ? VoidNamespace.INSTANCE : namespace,
                  isUsual(scans[i]) ? Need.ELEMENTS : Need.ENTRY,
                  round);
        }
      }
      return isReady;
    }

    void noteAccess(int inRecord, int group, Object key, Object namespace) {
      // Some operators set a timer's key once more, which looks like another record.
      if (firingKey != null ? !firingKey.equals(key) : inRecord != record) {
        begin(this);
        prefetchFollowers(group, key, namespace, 0);
      }
      firingKey = null;
      record = inRecord;
      used |= bit;
    }

    void noteScan() {
      scanned |= bit;
    }
  }
}
