//! A batching sink's laps, on their way to its tuner.

use jni::objects::{JClass, JLongArray, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, NativeMethod};
use spillway_engine::tuning::{Lap, Method, Row, Tally, Tuner};

use crate::arrays;
use crate::error::Result;
use crate::handle::Handle;

pub const METHODS: &[NativeMethod] = &[
    method!(fn open_tuner(name: JString, capacity: jint, tuning: jlong[]) -> jlong),
    method!(fn close_tuner(tuner: TunerHandle)),
    method!(fn end_lap(tuner: TunerHandle, lap: jlong[], heap_pressed: jboolean) -> jint),
    method!(fn take_table(tuner: TunerHandle) -> jlong[]),
];

type TunerHandle = Handle<Tuner>;

/// Reads Java's `Tuning`: nothing, or a sweep's laps, step and round trip.
fn method(env: &Env<'_>, tuning: &JLongArray<'_>) -> Result<Method> {
    Ok(match arrays::counts(env, tuning)?[..] {
        [laps, step, round_trip] => Method::Sweep {
            laps: laps as u32,
            step: step as u32,
            round_trip: round_trip != 0,
        },
        _ => Method::Automatic,
    })
}

fn open_tuner(
    env: &mut Env<'_>,
    _: JClass<'_>,
    name: JString<'_>,
    capacity: jint,
    tuning: JLongArray<'_>,
) -> Result<jlong> {
    let (name, method) = (name.try_to_string(env)?, method(env, &tuning)?);
    let sizes = 1..=capacity.cast_unsigned();
    Ok(Handle::create(Tuner::new(name, sizes, method)))
}

fn close_tuner(_: &mut Env<'_>, _: JClass<'_>, tuner: TunerHandle) -> Result<()> {
    tuner.close();
    Ok(())
}

/// `lap` is its bytes, its records and time, and those of its full batches. Returns the reserve.
fn end_lap(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut tuner: TunerHandle,
    lap: JLongArray<'_>,
    heap_pressed: jboolean,
) -> Result<jint> {
    let [bytes, records, nanos, full_records, full_nanos] =
        arrays::counts(env, &lap)?.try_into().expect("a lap");
    let lap = Lap {
        all: Tally { records, nanos },
        bytes,
        full: Tally {
            records: full_records,
            nanos: full_nanos,
        },
    };
    Ok(tuner.get().adjust(lap, heap_pressed).cast_signed())
}

/// Each row's size and the bits of its mean and variance, if a sweep has ended since the last call.
fn take_table<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut tuner: TunerHandle,
) -> Result<JLongArray<'local>> {
    let fields = |&Row { size, rates }: &Row| {
        let (mean, variance) = (rates.mean(), rates.variance());
        [size.into(), mean.to_bits(), variance.to_bits()]
    };
    let table = tuner.get().take_table();
    let rows = table.iter().flat_map(|table| table.rows());
    arrays::new_longs(env, &rows.flat_map(fields).collect::<Vec<_>>())
}
