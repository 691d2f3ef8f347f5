//! The native side of one keyed backend: its life, its reports and its plans.

use std::path::PathBuf;
use std::ptr::NonNull;
use std::sync::Arc;

use jni::objects::{JByteBuffer, JClass, JLongArray, JObjectArray, JString};
use jni::sys::{jboolean, jdouble, jint, jlong};
use jni::{Env, NativeMethod};
use once_cell::sync::Lazy;
use spillway_engine::heap::{Footprint, Thresholds};
use spillway_engine::insight::Surveyor;
use spillway_engine::store::{
    self, Background, Compression, Digests, PartitionId, SlotMemory, Store,
};
use spillway_engine::tiering::{Controller, HeapAccount, Mode, Report, Work};
use spillway_engine::{BusErrorGuard, DiskQuota, DiskUsage, FileAccess, SpillOptions};

use crate::arrays;
use crate::error::Result;
use crate::exchange::Exchange;
use crate::handle::Handle;
use crate::insight::Insight;
use crate::monitor::{Membership, MonitorHandle};

pub const METHODS: &[NativeMethod] = &[
    method!(fn guard_bus_errors() -> jlong),
    method!(fn close_guard(guard: GuardHandle)),
    method!(fn open_memory(bytes: jlong) -> jlong),
    method!(fn close_memory(memory: MemoryHandle)),
    method!(fn open_backend(
        memory: MemoryHandle,
        monitor: MonitorHandle,
        buffer: JByteBuffer,
        name: JString,
        mode: JString,
        dirs: JString[],
        quota_bytes: jlong,
        maps_files: jboolean,
        compresses: jboolean,
        is_incremental: jboolean,
        advises: jboolean,
        spill_share: jdouble,
        load_share: jdouble,
        gc_time_ms: jlong,
        resource_check_interval_ms: jlong,
        seed: jlong,
    ) -> jlong),
    method!(fn close_backend(backend: BackendHandle)),
    method!(fn report(backend: BackendHandle, hot_bytes: jlong, unmovable_bytes: jlong, frozen_bytes: jlong, dropped_bytes: jlong, hot_entries: jlong, accesses: jlong, hits: jlong, misses: jlong, nanos: jlong) -> jlong[]),
    method!(fn plan(backend: BackendHandle, accounts: jlong[]) -> jlong[]),
];

/// The spill files of all backends, which count against one quota.
static DISK_USAGE: Lazy<Arc<DiskUsage>> = Lazy::new(Arc::default);

type GuardHandle = Handle<BusErrorGuard>;
type MemoryHandle = Handle<Arc<SlotMemory>>;
pub type BackendHandle = Handle<Backend>;

/// Its fields are dropped in order, and those that may wait for the disk come after the membership.
pub struct Backend {
    membership: Membership,
    _background: Option<Background>,
    pub store: Store,
    pub digests: Digests,
    pub controller: Controller,
    pub exchange: Exchange,
    /// Room for the reply to a call on a collection.
    pub page: Vec<u8>,
    pub insight: Insight,
}

#[inline]
pub fn partition_id(packed: jint) -> PartitionId {
    PartitionId::from_bits(packed.cast_unsigned())
}

fn guard_bus_errors(_: &mut Env<'_>, _: JClass<'_>) -> Result<jlong> {
    Ok(Handle::create(
        BusErrorGuard::install().map_err(store::Error::from)?,
    ))
}

fn close_guard(_: &mut Env<'_>, _: JClass<'_>, guard: GuardHandle) -> Result<()> {
    guard.close();
    Ok(())
}

fn open_memory(_: &mut Env<'_>, _: JClass<'_>, bytes: jlong) -> Result<jlong> {
    Ok(Handle::create(SlotMemory::new(bytes as usize)))
}

fn close_memory(_: &mut Env<'_>, _: JClass<'_>, memory: MemoryHandle) -> Result<()> {
    memory.close();
    Ok(())
}

#[expect(clippy::too_many_arguments, reason = "it mirrors the Java method")]
fn open_backend(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut memory: MemoryHandle,
    mut monitor: MonitorHandle,
    buffer: JByteBuffer<'_>,
    name: JString<'_>,
    mode: JString<'_>,
    dirs: JObjectArray<'_, JString<'_>>,
    quota_bytes: jlong,
    maps_files: jboolean,
    compresses: jboolean,
    is_incremental: jboolean,
    advises: jboolean,
    spill_share: jdouble,
    load_share: jdouble,
    gc_time_ms: jlong,
    resource_check_interval_ms: jlong,
    seed: jlong,
) -> Result<jlong> {
    let mode = match mode.try_to_string(env)?.as_str() {
        "AUTO" => Mode::Auto,
        "ALWAYS" => Mode::Always,
        "NEVER" => Mode::Never,
        "RANDOM" => Mode::Random,
        other => panic!("unknown mode {other}"),
    };
    let dirs = arrays::strings(env, &dirs)?
        .into_iter()
        .map(PathBuf::from)
        .collect();
    let quota = DiskQuota {
        usage: Arc::clone(&DISK_USAGE),
        limit_bytes: quota_bytes as u64,
    };
    let mut files = SpillOptions::new(dirs, quota.clone());
    if !maps_files {
        files.access = FileAccess::Pread;
    }
    let start = NonNull::new(env.get_direct_buffer_address(&buffer)?).expect("a direct buffer");
    let name = name.try_to_string(env)?;
    let seed = seed.cast_unsigned();
    let store = Store::open_seeded(memory.get(), &files, seed)?;
    store.set_compression(match mode {
        _ if !compresses => Compression::Off,
        Mode::Random => Compression::Eager,
        Mode::Auto | Mode::Always | Mode::Never => Compression::Auto,
    })?;
    // A run of the random mode must be the same each time.
    let has_background = files.has_helpers && mode != Mode::Random;
    Ok(Handle::create(Backend {
        _background: has_background.then(|| Background::start(&store)).flatten(),
        store,
        digests: Digests::new(seed),
        controller: Controller::new(name.clone(), mode, is_incremental, seed),
        insight: Insight::new(Surveyor::new(name, spill_share, advises), quota),
        // SAFETY: the handle's owner holds the buffer for as long as the handle, and uses it only
        // between its native calls.
        exchange: unsafe { Exchange::new(start, env.get_direct_buffer_capacity(&buffer)?) },
        page: Vec::new(),
        membership: monitor.get().join(Thresholds {
            spill_share,
            load_share,
            gc_time_ms: gc_time_ms as u64,
            resource_check_interval_ms: resource_check_interval_ms as u64,
        }),
    }))
}

fn close_backend(_: &mut Env<'_>, _: JClass<'_>, backend: BackendHandle) -> Result<()> {
    backend.close();
    Ok(())
}

/// Returns the fields of Java's `Directive`, in the order in which it reads them.
#[expect(clippy::too_many_arguments, reason = "it mirrors the Java method")]
fn report<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    hot_bytes: jlong,
    unmovable_bytes: jlong,
    frozen_bytes: jlong,
    dropped_bytes: jlong,
    hot_entries: jlong,
    accesses: jlong,
    hits: jlong,
    misses: jlong,
    nanos: jlong,
) -> Result<JLongArray<'local>> {
    let backend = backend.get();
    let footprint = Footprint {
        hot_bytes: hot_bytes as u64,
        frozen_bytes: frozen_bytes as u64,
    };
    let stats = backend.store.stats()?;
    backend
        .store
        .bound_log(stats.live.bytes + footprint.hot_bytes)?;
    let report = Report {
        footprint,
        unmovable_bytes: unmovable_bytes as u64,
        hot_entries: hot_entries as u64,
        accesses: accesses as u64,
        hits: hits as u64,
        misses: misses as u64,
        dropped_bytes: dropped_bytes as u64,
        spilled: stats.loadable,
        nanos: nanos as u64,
    };
    let budget_share = backend.membership.report(backend.controller.usage(report));
    let directive = backend.controller.direct(report, budget_share);
    backend.store.allow_maps_of(directive.max_map_bytes)?;
    backend.insight.spare_heap_bytes = budget_share.claim_bytes;
    backend.insight.budget_cause = Some(budget_share.cause);
    let work = match directive.work {
        Work::Rest => 0,
        Work::Park => 1,
        Work::Evict => 2,
        Work::Load => 3,
    };
    let fields = [
        work,
        directive.owed_bytes,
        directive.admit_below_bytes,
        directive.report_after_bytes,
        directive.report_after_accesses.into(),
        directive.cache_entries.into(),
        budget_share.budget_bytes,
        stats.live.entries,
        stats.live.bytes,
        stats.memory_bytes + backend.digests.memory_bytes(),
        stats.file_bytes,
        stats.memory_reads,
        stats.file_reads,
        directive.max_collection_bytes,
        stats.index_bytes + stats.index_file_bytes,
        stats.garbage_bytes,
        budget_share.cause.code(),
        directive.record_pin_bytes,
        directive.max_map_bytes,
        directive.kept_partitions.into(),
        (stats.meets_disk || backend.controller.feigns_disk()).into(),
    ];
    arrays::new_longs(env, &fields)
}

/// Takes (state, heap bytes, accesses) triples and returns (state, bytes) pairs.
fn plan<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    accounts: JLongArray<'local>,
) -> Result<JLongArray<'local>> {
    let backend = backend.get();
    let account = |&[state, heap_bytes, accesses]: &[u64; 3]| HeapAccount {
        state: state as u16,
        heap_bytes,
        accesses,
    };
    let heap: Vec<_> = arrays::counts(env, &accounts)?
        .as_chunks()
        .0
        .iter()
        .map(account)
        .collect();
    let steps = backend
        .controller
        .plan(&heap, &backend.store.loadable_states()?);

    let pairs: Vec<_> = steps
        .iter()
        .flat_map(|step| [step.state.into(), step.bytes])
        .collect();
    arrays::new_longs(env, &pairs)
}
