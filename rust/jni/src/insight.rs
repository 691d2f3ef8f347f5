//! A backend's surveys, its sample of keys and its census.

use std::time::Instant;

use jni::objects::{JByteArray, JClass, JLongArray, JObjectArray, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, NativeMethod};
use spillway_engine::heap::Cause;
use spillway_engine::insight::{
    Census, Counts, HotKeys, Rates, Samples, Surroundings, Surveyor, TaskManager, TaskTime,
};
use spillway_engine::store::{PartitionId, Size, Store, batch};
use spillway_engine::{DiskQuota, FileTime};

use crate::arrays;
use crate::backend::{Backend, BackendHandle, partition_id};
use crate::error::{Result, guard};
use crate::monitor::ms_since;

pub const METHODS: &[NativeMethod] = &[
    method!(fn survey(backend: BackendHandle, names: JString[], counts: jlong[], free_disk_bytes: jlong) -> jbyte[]),
    method!(fn ranked_keys(backend: BackendHandle, state: jint, by_use: jboolean) -> jbyte[]),
    method!(raw fn sample_key(backend: BackendHandle, state: jint, key_len: jint, accesses: jint) -> jint),
    method!(fn plan_census(backend: BackendHandle, sizes: jlong[]) -> jlong[]),
    method!(raw fn count_entry(backend: BackendHandle, key_len: jint, bytes: jlong) -> jlong),
    method!(fn count_stored(backend: BackendHandle, partition: jint, from_extent: jint, are_parts: jboolean, has_heads: jboolean) -> jint),
    method!(fn finish_count(backend: BackendHandle, partition: jint)),
];

pub struct Insight {
    pub surveyor: Surveyor,
    /// As of the last report, like the next.
    pub spare_heap_bytes: u64,
    pub budget_cause: Option<Cause>,
    hot_keys: HotKeys,
    census: Census,
    quota: DiskQuota,
    started: Instant,
}

impl Insight {
    pub fn new(surveyor: Surveyor, quota: DiskQuota) -> Self {
        Self {
            surveyor,
            spare_heap_bytes: 0,
            budget_cause: None,
            // The same accesses give the same ranking.
            hot_keys: HotKeys::new(0),
            census: Census::default(),
            quota,
            started: Instant::now(),
        }
    }
}

/// Takes the task's row and then one for each state, as Java's `Surveyor` writes them. Returns a
/// batch of two records that its `Survey` reads: the numbers with the budget's cause, and the
/// bottleneck with the advice. `free_disk_bytes` is negative while the backend has no spill files.
fn survey<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    names: JObjectArray<'local, JString<'local>>,
    counts: JLongArray<'local>,
    free_disk_bytes: jlong,
) -> Result<JByteArray<'local>> {
    let Backend {
        store,
        controller,
        insight,
        ..
    } = backend.get();
    let now_ms = ms_since(insight.started);
    insight.hot_keys.survey(now_ms);
    let (names, rows) = (arrays::strings(env, &names)?, arrays::counts(env, &counts)?);
    let (&task_row, rows) = rows.split_first_chunk::<8>().expect("the task's row");
    let [
        samples,
        waiting_ms,
        task_heap_bytes,
        managed_bytes,
        state_percent,
        overhead_bytes,
        slots,
        subtasks,
    ] = task_row;
    let counts = (names.iter().zip(rows.as_chunks().0))
        .map(|(name, row)| read_counts(name, *row, store, &insight.hot_keys))
        .collect::<Result<Vec<_>>>()?;
    let DiskQuota { usage, limit_bytes } = &insight.quota;
    let around = Surroundings {
        spare_heap_bytes: insight.spare_heap_bytes,
        unused_heap: controller.unused_heap(),
        store: store.stats()?,
        task: TaskTime {
            samples,
            waiting_ms,
            files: FileTime::of_this_thread(),
        },
        task_manager: TaskManager {
            task_heap_bytes,
            managed_bytes,
            state_percent,
            overhead_bytes,
            slots,
            subtasks,
        },
        room_bytes: (u64::try_from(free_disk_bytes).ok())
            .map(|free| [free, limit_bytes.saturating_sub(usage.used_bytes())]),
    };
    let survey = (insight.surveyor).survey(&counts, controller.reuse(), around, now_ms);

    let mut fields = Vec::new();
    for (state, rates) in counts.iter().zip(&survey.states) {
        let Counts { heap, spilled, .. } = state;
        let spilled_entries = spilled.entries + state.spilled_parts;
        fields.extend([heap.bytes, heap.entries, spilled.bytes, spilled_entries]);
        fields.extend(fields_of(rates));
    }
    fields.extend(fields_of(&survey.total));
    fields.extend(survey.extra_heap_bytes);
    fields.push(survey.seconds_until_full.unwrap_or(u64::MAX));
    fields.push(survey.advice.speed_up.to_bits());
    let numbers: Vec<_> = fields.iter().flat_map(|it| it.to_be_bytes()).collect();
    let cause = insight.budget_cause.map_or("", Cause::word);
    let mut reply = Vec::new();
    batch::push(&mut reply, cause.as_bytes(), &numbers);
    batch::push(
        &mut reply,
        survey.advice.bottleneck.word().as_bytes(),
        survey.advice.text.as_bytes(),
    );
    Ok(env.byte_array_from_slice(&reply)?)
}

fn read_counts<'a>(
    name: &'a str,
    row: [u64; 13],
    store: &Store,
    hot_keys: &HotKeys,
) -> Result<Counts<'a>> {
    let [state, parts, bytes, entries, rest @ ..] = row;
    let [
        lookups,
        misses,
        blind_misses,
        written_bytes,
        read_bytes,
        samples @ ..,
    ] = rest;
    let [heap, serializers, in_store, moving] = samples;
    let (state, parts) = (state as u16, parts as u16);
    let mut spilled = Size {
        entries: store.entries(state)?,
        bytes: store.state_bytes(state)?,
    };
    let mut spilled_parts = 0;
    if parts != state {
        spilled_parts = store.entries(parts)?;
        spilled.bytes += store.state_bytes(parts)?;
    }
    Ok(Counts {
        name,
        state,
        heap: Size { entries, bytes },
        spilled,
        spilled_parts,
        lookups,
        misses,
        blind_misses,
        written_bytes,
        read_bytes,
        samples: Samples {
            heap,
            serializers,
            store: in_store,
            moving,
        },
        hottest_share: hot_keys.of(state).first().map_or(0.0, |key| key.share),
    })
}

/// As Java's `Rates` reads them.
fn fields_of(rates: &Rates) -> [u64; 10] {
    let time = rates.time;
    [
        rates.hit_rate(),
        rates.lookups,
        rates.written_bytes,
        rates.read_bytes,
        time.total(),
        time.heap,
        time.serializers,
        time.store,
        time.disk,
        time.moving,
    ]
    .map(f64::to_bits)
}

/// A batch of keys, each with its share of the accesses or else its size, as a `double`.
fn ranked_keys<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    state: jint,
    by_use: jboolean,
) -> Result<JByteArray<'local>> {
    let insight = &backend.get().insight;
    let mut keys = Vec::new();
    let mut push = |key: &[u8], amount: f64| batch::push(&mut keys, key, &amount.to_be_bytes());
    if by_use {
        (insight.hot_keys.of(state as u16).iter()).for_each(|it| push(it.key, it.share));
    } else {
        (insight.census.of(state as u16).iter()).for_each(|it| push(&it.key, it.bytes as f64));
    }
    Ok(env.byte_array_from_slice(&keys)?)
}

fn sample_key(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    state: jint,
    key_len: jint,
    accesses: jint,
) -> jint {
    with_key(env, backend, key_len, |insight, key| {
        insight.hot_keys.sample(state as u16, key, accesses as u32) as jint
    })
}

/// Takes a row for each run of key groups that is counted as one: its first partition, its length,
/// the state of its parts or else its own, and the heap that it takes. Returns first partitions.
fn plan_census<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    sizes: JLongArray<'local>,
) -> Result<JLongArray<'local>> {
    let Backend { store, insight, .. } = backend.get();
    let add_stored = |&[id, groups, parts, mut bytes]: &[u64; 4]| -> Result<_> {
        let id = partition_id(id as jint);
        for state in id.state..=parts as u16 {
            bytes += store.partition_bytes(PartitionId { state, ..id }, groups as u16)?;
        }
        Ok((id, bytes))
    };
    let rows = arrays::counts(env, &sizes)?;
    let sizes = (rows.as_chunks().0.iter().map(add_stored)).collect::<Result<Vec<_>>>()?;
    let plan = insight.census.plan(&sizes, ms_since(insight.started));
    let plan: Vec<_> = plan.iter().map(|id| id.to_bits().into()).collect();
    arrays::new_longs(env, &plan)
}

fn count_entry(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    key_len: jint,
    bytes: jlong,
) -> jlong {
    with_key(env, backend, key_len, |insight, key| {
        insight.census.count_entry(key, bytes as u64, None) as jlong
    })
}

/// Counts one extent, and returns the next or -1.
fn count_stored(
    _: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    partition: jint,
    from_extent: jint,
    are_parts: jboolean,
    has_heads: jboolean,
) -> Result<jint> {
    let Backend { store, insight, .. } = backend.get();
    let id = partition_id(partition);
    let next = store.outline(id, from_extent as usize, |record| {
        if !are_parts {
            let collection = record.head_of().filter(|_| has_heads);
            (insight.census).count_entry(record.key, record.bytes, collection);
        } else if let Some(collection) = record.part_of() {
            insight.census.count_part(collection, record.bytes);
        }
    })?;
    Ok(next.map_or(-1, |extent| extent as jint))
}

fn finish_count(
    _: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    partition: jint,
) -> Result<()> {
    let insight = &mut backend.get().insight;
    let now_ms = ms_since(insight.started);
    insight.census.finish(partition_id(partition), now_ms);
    Ok(())
}

fn with_key<T: Default>(
    env: EnvUnowned<'_>,
    mut backend: BackendHandle,
    key_len: jint,
    take: impl FnOnce(&mut Insight, &[u8]) -> T,
) -> T {
    guard(env, || {
        let Backend {
            insight, exchange, ..
        } = backend.get();
        Ok(exchange.serve(key_len as usize, |key, _| take(insight, key)))
    })
}
