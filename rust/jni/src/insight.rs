//! A backend's surveys, its sample of keys and its census.

use std::time::Instant;

use jni::objects::{JByteArray, JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, NativeMethod};
use spillway_engine::DiskQuota;
use spillway_engine::insight::{Census, Counts, HotKeys, Rates, Surroundings, Surveyor};
use spillway_engine::store::{PartitionId, Size, batch};

use crate::arrays;
use crate::backend::{Backend, BackendHandle, partition_id};
use crate::error::{Result, guard};
use crate::monitor::ms_since;

pub const METHODS: &[NativeMethod] = &[
    method!(fn survey(backend: BackendHandle, counts: jlong[], free_disk_bytes: jlong) -> jlong[]),
    method!(fn ranked_keys(backend: BackendHandle, state: jint, by_use: jboolean) -> jbyte[]),
    method!(raw fn sample_key(backend: BackendHandle, state: jint, key_len: jint, accesses: jint) -> jint),
    method!(fn plan_census(backend: BackendHandle, sizes: jlong[]) -> jlong[]),
    method!(raw fn count_entry(backend: BackendHandle, key_len: jint, bytes: jlong) -> jlong),
    method!(fn count_stored(backend: BackendHandle, partition: jint, from_extent: jint, are_parts: jboolean, has_heads: jboolean) -> jint),
    method!(fn finish_count(backend: BackendHandle, partition: jint)),
];

pub struct Insight {
    pub surveyor: Surveyor,
    /// As of the last report.
    pub spare_heap_bytes: u64,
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
            // The same accesses give the same ranking.
            hot_keys: HotKeys::new(0),
            census: Census::default(),
            quota,
            started: Instant::now(),
        }
    }
}

/// Takes a row for each state, as Java's `Traffic` writes it. Returns what its `StateFigures` and
/// `Survey` read. `free_disk_bytes` is negative while the backend has no spill files.
fn survey<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    counts: JLongArray<'local>,
    free_disk_bytes: jlong,
) -> Result<JLongArray<'local>> {
    let Backend {
        store,
        controller,
        insight,
        ..
    } = backend.get();
    let read = |row: &[u64; 9]| -> Result<Counts> {
        let [state, parts, bytes, entries, traffic @ ..] = *row;
        let [lookups, misses, blind_misses, written_bytes, read_bytes] = traffic;
        let mut spilled = Size {
            entries: store.entries(state as u16)?,
            bytes: store.state_bytes(state as u16)?,
        };
        let mut spilled_parts = 0;
        if parts != state {
            spilled_parts = store.entries(parts as u16)?;
            spilled.bytes += store.state_bytes(parts as u16)?;
        }
        Ok(Counts {
            state: state as u16,
            heap: Size { entries, bytes },
            spilled,
            spilled_parts,
            lookups,
            misses,
            blind_misses,
            written_bytes,
            read_bytes,
        })
    };
    let rows = arrays::counts(env, &counts)?;
    let counts = (rows.as_chunks().0.iter().map(read)).collect::<Result<Vec<_>>>()?;
    let DiskQuota { usage, limit_bytes } = &insight.quota;
    let around = Surroundings {
        spare_heap_bytes: insight.spare_heap_bytes,
        room_bytes: (u64::try_from(free_disk_bytes).ok())
            .map(|free| [free, limit_bytes.saturating_sub(usage.used_bytes())]),
    };
    let now_ms = ms_since(insight.started);
    insight.hot_keys.survey(now_ms);
    let survey = insight
        .surveyor
        .survey(&counts, controller.reuse(), around, now_ms);

    let rates =
        |of: &Rates| [of.hit_rate(), of.lookups, of.written_bytes, of.read_bytes].map(f64::to_bits);
    let mut fields = Vec::new();
    for (
        Counts {
            heap,
            spilled,
            spilled_parts,
            ..
        },
        figures,
    ) in counts.iter().zip(&survey.states)
    {
        fields.extend([
            heap.bytes,
            heap.entries,
            spilled.bytes,
            spilled.entries + spilled_parts,
        ]);
        fields.extend(rates(figures));
    }
    fields.extend(rates(&survey.total));
    fields.extend(survey.extra_heap_bytes);
    fields.push(survey.seconds_until_full.unwrap_or(u64::MAX));
    arrays::new_longs(env, &fields)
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
