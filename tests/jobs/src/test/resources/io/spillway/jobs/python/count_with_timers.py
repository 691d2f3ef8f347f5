"""Counts in every kind of state and sets a timer for each record.

Arguments: Spillway's jar, its mode, and a directory for temporary files.
"""

import sys
import time

from pyflink.common import Configuration, Types, WatermarkStrategy
from pyflink.datastream import KeyedProcessFunction, StreamExecutionEnvironment
from pyflink.datastream.connectors.number_seq import NumberSequenceSource
from pyflink.datastream.state import ListStateDescriptor, MapStateDescriptor, ValueStateDescriptor

RECORDS = 3000
KEYS = 7
PERIOD = 5


class Count(KeyedProcessFunction):
    def open(self, context):
        self.count = context.get_state(ValueStateDescriptor("count", Types.LONG()))
        self.list = context.get_list_state(ListStateDescriptor("list", Types.LONG()))
        self.map = context.get_map_state(MapStateDescriptor("map", Types.LONG(), Types.LONG()))

    def process_element(self, record, context):
        earlier = record[0] // KEYS
        period = list(range(earlier - earlier % PERIOD, earlier))
        found = (self.count.value() or 0, list(self.list.get()), sorted(self.map.values()))
        self.count.update(earlier + 1)
        self.list.add(earlier)
        self.map.put(earlier, earlier)
        if len(period) == PERIOD - 1:
            self.list.clear()
            self.map.clear()
        timers = context.timer_service()
        timers.register_processing_time_timer(timers.current_processing_time() + 200)
        yield found == (earlier, period, period)

    def on_timer(self, timestamp, context):
        return iter(())


def pad(number):
    """Large records at a slow pace reach Python while the task's thread reads its mail."""
    time.sleep(0.002)
    return number, "x" * 20_000


def main(jar, mode, directory):
    config = Configuration()
    for key, value in {
        "pipeline.jars": "file://" + jar,
        "state.backend.type": "spillway",
        "state.backend.spillable.mode": mode,
        "execution.checkpointing.interval": "2 s",
        "io.tmp.dirs": directory,
        "restart-strategy.type": "none",
        "rest.bind-address": "127.0.0.1",
        "jobmanager.bind-host": "127.0.0.1",
        "taskmanager.bind-host": "127.0.0.1",
        "taskmanager.memory.managed.size": "256m",
        "python.executable": sys.executable,
        # Each access then reaches the backend. With no cache at all, PyFlink itself loses writes.
        "python.state.cache-size": "1",
    }.items():
        config.set_string(key, value)
    env = StreamExecutionEnvironment.get_execution_environment(config)
    env.set_parallelism(1)
    numbers = NumberSequenceSource(0, RECORDS - 1)
    verdicts = (
        env.from_source(numbers, WatermarkStrategy.no_watermarks(), "Numbers", Types.LONG())
        .map(pad, Types.TUPLE([Types.LONG(), Types.STRING()]))
        .key_by(lambda record: record[0] % KEYS, Types.LONG())
        .process(Count(), Types.BOOLEAN())
    )
    right = sum(verdicts.execute_and_collect())
    if right != RECORDS:
        sys.exit(f"Only {right} of {RECORDS} records found the right state")
    print("All counts were exact")


if __name__ == "__main__":
    main(*sys.argv[1:])
