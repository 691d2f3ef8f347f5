package io.spillway.jobs.recovery;

import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.AggregatingState;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingState;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.TimerService;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Keeps every kind of state as a {@link Plan} says, and fails on any that is not exactly right. It
 * checks before it overwrites or deletes, so what a restore got wrong cannot be covered up later.
 */
final class Ledger extends KeyedProcessFunction<Long, Long, Void> {
  /** Counts the keys that have passed their last check: all accounts, the map and the list. */
  static final String AUDITED = "audited";

  private static final long serialVersionUID = 1L;
  private static final TypeInformation<byte[]> BYTES =
      PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;

  private final Plan plan;
  private final boolean isV2;

  /** Most backends ignore the TTL of State V2. */
  private final boolean expires;

  private final LongCounter audited = new LongCounter();
  private transient ValueState<byte[]> value;
  private transient ListState<Long> history;
  private transient MapState<Integer, Long> lastTwo;
  private transient ValueState<Long> fleeting;
  private transient ReducingState<Long> sum;
  private transient AggregatingState<Long, Integer> count;
  private transient ListState<Long> fired;
  private transient MapState<Long, byte[]> largeMap;
  private transient ListState<byte[]> largeList;

  Ledger(Plan plan, boolean isV2, boolean expires) {
    this.isV2 = isV2;
    this.expires = expires;
    this.plan = plan;
  }

  @Override
  public void open(OpenContext unused) {
    var lasting = new MapStateDescriptor<>("last two", Types.INT, Types.LONG);
    lasting.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
    var brief = new ValueStateDescriptor<>("fleeting", Types.LONG);
    brief.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofMillis(1)).build());

    RuntimeContext context = isV2 ? StateV2Context.over(getRuntimeContext()) : getRuntimeContext();
    value = context.getState(new ValueStateDescriptor<>("value", BYTES));
    history = context.getListState(new ListStateDescriptor<>("history", Types.LONG));
    lastTwo = context.getMapState(lasting);
    fleeting = context.getState(brief);
    sum = context.getReducingState(new ReducingStateDescriptor<>("sum", Long::sum, Types.LONG));
    count =
        context.getAggregatingState(
            new AggregatingStateDescriptor<>("count", new Count(), Types.INT));
    fired = context.getListState(new ListStateDescriptor<>("fired", Types.LONG));
    largeMap = context.getMapState(new MapStateDescriptor<>("large map", Types.LONG, BYTES));
    largeList = context.getListState(new ListStateDescriptor<>("large list", BYTES));
    context.addAccumulator(AUDITED, audited);
  }

  @Override
  public void processElement(Long position, Context context, Collector<Void> out) throws Exception {
    Brakes.beforeRecord();
    long key = context.getCurrentKey();
    long account = plan.accountAt(position);
    int visits = plan.visitsBefore(account, position).size();
    if (key == Plan.MAP_KEY) {
      expect("large map", account, largeMap.get(account), bytes(account, visits, plan.entryBytes));
    } else if (key != Plan.LIST_KEY) {
      checkAccount(account, plan.visitsBefore(account, position));
    }

    if (plan.isAudit(position)) {
      context.timerService().registerEventTimeTimer(closingTime());
    } else if (key == Plan.LIST_KEY) {
      largeList.add(Plan.payload(account, position, plan.elementBytes));
    } else if (key != Plan.MAP_KEY) {
      changeAccount(account, visits + 1, position, context.timerService());
    } else if (isDeleted(account, visits + 1)) {
      largeMap.remove(account);
    } else {
      largeMap.put(account, bytes(account, visits + 1, plan.entryBytes));
    }
  }

  @Override
  public void onTimer(long time, OnTimerContext context, Collector<Void> out) throws Exception {
    if (time != closingTime()) {
      fired.add(time);
      return;
    }
    long key = context.getCurrentKey();
    if (key == Plan.MAP_KEY) {
      auditMap();
    } else if (key == Plan.LIST_KEY) {
      auditList();
    } else {
      auditTimers(key);
      expect("expired value", key, expires ? fleeting.value() : null, null);
    }
    audited.add(1);
  }

  private void changeAccount(long account, int visit, long position, TimerService timers)
      throws Exception {
    if (isDeleted(account, visit)) {
      value.clear();
    } else {
      value.update(bytes(account, visit, plan.valueBytes));
    }
    history.add(position);
    sum.add(position);
    count.add(position);
    lastTwo.put(visit, position);
    lastTwo.remove(visit - 2);
    if (visit == 1) {
      fleeting.update(position);
    }
    // One timer fires a round later. The other waits for the end, unless the next visit deletes it.
    timers.registerEventTimeTimer(position + plan.roundLength());
    timers.registerEventTimeTimer(plan.length() + visit);
    timers.deleteEventTimeTimer(plan.length() + visit - 1);
  }

  private void checkAccount(long account, List<Long> visits) throws Exception {
    expect("value", account, value.value(), bytes(account, visits.size(), plan.valueBytes));
    expect("list", account, read(history), visits);

    expect("sum", account, sum.get(), visits.stream().reduce(Long::sum).orElse(null));
    expect("count", account, count.get(), visits.isEmpty() ? null : visits.size());
    Map<Integer, Long> expected = new HashMap<>();
    for (int visit = Math.max(1, visits.size() - 1); visit <= visits.size(); visit++) {
      expected.put(visit, visits.get(visit - 1));
    }
    Map<Integer, Long> actual = new HashMap<>();
    for (Map.Entry<Integer, Long> entry : lastTwo.entries()) {
      expect("repeated map entry", account, actual.put(entry.getKey(), entry.getValue()), null);
    }
    expect("map with a TTL", account, actual, expected);
  }

  private void auditTimers(long account) throws Exception {
    List<Long> expected = plan.visitsBefore(account, plan.length());
    expected.replaceAll(visit -> visit + plan.roundLength());
    expected.add(plan.length() + expected.size());
    expect("fired timers", account, read(fired), expected);
  }

  /** The audit's records have looked up every entry. This finds any that should not be there. */
  private void auditMap() throws Exception {
    BitSet seen = new BitSet();
    for (Map.Entry<Long, byte[]> entry : largeMap.entries()) {
      int account = Math.toIntExact(entry.getKey());
      expect("repeat in the large map", account, seen.get(account), false);
      seen.set(account);
      int visits = plan.visitsBefore(account, plan.length()).size();
      expect("large map", account, entry.getValue(), bytes(account, visits, plan.entryBytes));
    }
    for (int account = 0; account < Math.max(plan.accounts, seen.length()); account++) {
      int visits = plan.visitsBefore(account, plan.length()).size();
      boolean present = account < plan.accounts && !isDeleted(account, visits);
      expect("presence in the large map", account, seen.get(account), present);
    }
  }

  private void auditList() throws Exception {
    long position = Plan.RECORDS_PER_VISIT - 1;
    for (byte[] element : largeList.get()) {
      long account = plan.accountAt(position);
      expect("large list", account, element, Plan.payload(account, position, plan.elementBytes));
      position += Plan.RECORDS_PER_VISIT;
    }
    expect(
        "length of the large list",
        Plan.LIST_KEY,
        position / Plan.RECORDS_PER_VISIT,
        plan.endOf(Plan.LAST_ROUND) / Plan.RECORDS_PER_VISIT);
  }

  private long closingTime() {
    return 2 * plan.length();
  }

  private static boolean isDeleted(long account, int visits) {
    return visits > 1 && (account + visits) % 7 == 0;
  }

  private static byte[] bytes(long account, int visits, int length) {
    return visits == 0 || isDeleted(account, visits) ? null : Plan.payload(account, visits, length);
  }

  private static List<Long> read(ListState<Long> state) throws Exception {
    List<Long> elements = new ArrayList<>();
    // State V2 may give null for an empty list.
    Objects.requireNonNullElse(state.get(), List.<Long>of()).forEach(elements::add);
    return elements;
  }

  private static void expect(String what, long account, Object actual, Object expected) {
    if (!Objects.deepEquals(actual, expected)) {
      throw new IllegalStateException(
          String.format("Wrong %s for account %d: %s, not %s", what, account, actual, expected));
    }
  }

  private static final class Count implements AggregateFunction<Long, Integer, Integer> {
    private static final long serialVersionUID = 1L;

    @Override
    public Integer createAccumulator() {
      return 0;
    }

    @Override
    public Integer add(Long position, Integer count) {
      return count + 1;
    }

    @Override
    public Integer getResult(Integer count) {
      return count;
    }

    @Override
    public Integer merge(Integer first, Integer second) {
      return first + second;
    }
  }
}
