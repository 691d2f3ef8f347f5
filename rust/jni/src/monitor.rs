//! The JVM's heap readings, on their way to the monitor and the budget.

use std::sync::Arc;
use std::time::Instant;

use jni::objects::{JClass, JLongArray, JObjectArray, JString};
use jni::sys::{jboolean, jlong};
use jni::{Env, NativeMethod};
use parking_lot::Mutex;
use spillway_engine::heap::{
    Allowance, CollectorReading, Footprint, HeapBudget, HeapLimits, HeapMonitor, MemberId,
    Thresholds,
};

use crate::arrays;
use crate::error::Result;
use crate::handle::Handle;

pub const METHODS: &[NativeMethod] = &[
    method!(fn open_monitor(max: jlong, tenured_max: jlong, used: jlong) -> jlong),
    method!(fn close_monitor(monitor: MonitorHandle)),
    method!(fn check_heap(monitor: MonitorHandle, beans: JString[], readings: jlong[])),
    method!(fn collected(monitor: MonitorHandle, bean: JString, used: jlong, old_marked: jboolean)),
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
    pub fn report(&self, footprint: Footprint) -> Allowance {
        let now_ms = self.started.elapsed().as_millis() as u64;
        self.budget.lock().report(self.id, footprint, now_ms)
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.budget.lock().leave(self.id);
    }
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

fn collected(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut monitor: MonitorHandle,
    bean: JString<'_>,
    used: jlong,
    old_marked: jboolean,
) -> Result<()> {
    let bean = bean.try_to_string(env)?;
    monitor
        .get()
        .budget
        .lock()
        .collected(&bean, used as u64, old_marked);
    Ok(())
}
