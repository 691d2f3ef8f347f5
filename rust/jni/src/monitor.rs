//! The JVM's heap readings, on their way to the monitor and the budget.

use std::sync::Arc;
use std::time::Instant;

use jni::objects::{JClass, JLongArray, JObjectArray, JString};
use jni::sys::{jboolean, jlong};
use jni::{Env, NativeMethod};
use parking_lot::Mutex;
use spillway_engine::heap::{
    BackendUsage, BudgetShare, Collection, CollectorReading, Footprint, HeapBudget, HeapLimits,
    HeapMonitor, MemberId, Summary, Thresholds,
};

use crate::arrays;
use crate::error::Result;
use crate::handle::Handle;

pub const METHODS: &[NativeMethod] = &[
    method!(fn open_monitor(max: jlong, tenured_max: jlong, used: jlong) -> jlong),
    method!(fn close_monitor(monitor: MonitorHandle)),
    method!(fn check_heap(monitor: MonitorHandle, beans: JString[], readings: jlong[])),
    method!(fn collected(monitor: MonitorHandle, bean: JString, cause: JString, ended_ms: jlong, duration_ms: jlong, used: jlong, old_marked: jboolean, has_generations: jboolean)),
    method!(fn is_heap_pressed(monitor: MonitorHandle) -> jboolean),
    method!(fn meet_neighbours(monitor: MonitorHandle, summaries: jlong[]) -> jlong[]),
];

pub type MonitorHandle = Handle<Monitor>;

pub struct Monitor {
    checks: HeapMonitor,
    budget: Arc<Mutex<HeapBudget>>,
    started: Instant,
}

impl Monitor {
    pub fn join(&self, thresholds: Thresholds) -> Membership {
        Membership {
            id: self.budget.lock().join(thresholds),
            budget: Arc::clone(&self.budget),
            started: self.started,
        }
    }
}

/// A backend's place in the budget, which it gives up when dropped.
pub struct Membership {
    id: MemberId,
    budget: Arc<Mutex<HeapBudget>>,
    started: Instant,
}

impl Membership {
    pub fn report(&self, usage: BackendUsage) -> BudgetShare {
        self.budget
            .lock()
            .report(self.id, usage, ms_since(self.started))
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.budget.lock().leave(self.id, ms_since(self.started));
    }
}

/// For the budget, this is read under its lock, so that its times never go back.
pub fn ms_since(start: Instant) -> u64 {
    start.elapsed().as_millis() as u64
}

fn open_monitor(
    _: &mut Env<'_>,
    _: JClass<'_>,
    max: jlong,
    tenured_max: jlong,
    used: jlong,
) -> Result<jlong> {
    let limits = HeapLimits {
        max_bytes: max as u64,
        tenured_max_bytes: tenured_max as u64,
    };
    Ok(Handle::create(Monitor {
        checks: HeapMonitor::default(),
        budget: Arc::new(Mutex::new(HeapBudget::new(limits, used as u64))),
        started: Instant::now(),
    }))
}

fn close_monitor(_: &mut Env<'_>, _: JClass<'_>, monitor: MonitorHandle) -> Result<()> {
    monitor.close();
    Ok(())
}

/// `readings` are the timestamp, the used and the maximum heap, then each bean's count and time.
fn check_heap(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut monitor: MonitorHandle,
    beans: JObjectArray<'_, JString<'_>>,
    readings: JLongArray<'_>,
) -> Result<()> {
    let readings = arrays::counts(env, &readings)?;
    let (&[timestamp_ms, used, max], totals) = readings.split_first_chunk().expect("heap readings");
    let collectors: Vec<_> = arrays::strings(env, &beans)?
        .into_iter()
        .zip(totals.as_chunks().0)
        .map(|(name, &[count, time_ms])| CollectorReading {
            name,
            count,
            time_ms,
        })
        .collect();
    let monitor = monitor.get();
    let status = monitor.checks.check(timestamp_ms, used, max, &collectors);
    monitor.budget.lock().checked(status);
    Ok(())
}

#[expect(clippy::too_many_arguments, reason = "it mirrors the Java method")]
fn collected(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut monitor: MonitorHandle,
    bean: JString<'_>,
    cause: JString<'_>,
    ended_ms: jlong,
    duration_ms: jlong,
    used: jlong,
    old_marked: jboolean,
    has_generations: jboolean,
) -> Result<()> {
    let collection = Collection {
        bean: &bean.try_to_string(env)?,
        cause: &cause.try_to_string(env)?,
        ended_ms: ended_ms as u64,
        duration_ms: duration_ms.max(0) as u64,
        used_bytes: used as u64,
        old_marked,
        has_generations,
    };
    let Monitor {
        budget, started, ..
    } = monitor.get();
    budget.lock().collected(collection, ms_since(*started));
    Ok(())
}

fn is_heap_pressed(_: &mut Env<'_>, _: JClass<'_>, mut monitor: MonitorHandle) -> Result<jboolean> {
    let Monitor {
        budget, started, ..
    } = monitor.get();
    Ok(budget.lock().is_pressed(ms_since(*started)))
}

/// Takes the other class loaders' summaries, one after another, and returns ours. Other versions of
/// Spillway read it, so its layout is fixed.
fn meet_neighbours<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut monitor: MonitorHandle,
    summaries: JLongArray<'local>,
) -> Result<JLongArray<'local>> {
    let read = |&[
        hot_bytes,
        frozen_bytes,
        dropped_bytes,
        budget_bytes,
        bid,
        spill,
        load,
    ]: &[u64; 7]| Summary {
        footprint: Footprint {
            hot_bytes,
            frozen_bytes,
        },
        dropped_bytes,
        budget_bytes,
        best_bid: f64::from_bits(bid),
        spill_share: f64::from_bits(spill),
        load_share: f64::from_bits(load),
    };
    let summaries = arrays::counts(env, &summaries)?;
    let neighbours = summaries
        .as_chunks()
        .0
        .iter()
        .map(read)
        .fold(Summary::NONE, Summary::and);
    let Monitor {
        budget, started, ..
    } = monitor.get();
    let own = budget.lock().meet(neighbours, ms_since(*started));
    let fields = [
        own.footprint.hot_bytes,
        own.footprint.frozen_bytes,
        own.dropped_bytes,
        own.budget_bytes,
        own.best_bid.to_bits(),
        own.spill_share.to_bits(),
        own.load_share.to_bits(),
    ];
    arrays::new_longs(env, &fields)
}
