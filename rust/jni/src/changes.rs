//! Epochs, the log of deletions, plans and blocks of checkpoints, and bulk writes.

use jni::objects::{JByteArray, JClass, JLongArray};
use jni::sys::{jboolean, jint};
use jni::{Env, EnvUnowned, NativeMethod};
use spillway_engine::block;
use spillway_engine::chain::{Grain, Link, Plan, Planner};
use spillway_engine::store::{Epoch, Stamp};

use crate::arrays;
use crate::backend::{BackendHandle, partition_id};
use crate::error::Result;
use crate::store::serve;

pub const METHODS: &[NativeMethod] = &[
    method!(fn raise_epoch(backend: BackendHandle) -> jint),
    method!(fn log_deletions(backend: BackendHandle)),
    method!(raw fn note_deletion(backend: BackendHandle, partition: jint, len: jint, stamp: jint)),
    method!(fn forget_changes_before(backend: BackendHandle, epoch: jint)),
    method!(fn changes_known_from(backend: BackendHandle) -> jint),
    method!(fn snapshot_bytes(backend: BackendHandle, hot_bytes: jlong[]) -> jlong[]),
    method!(fn plan_snapshot(links: jlong[], group_bytes: jlong[], known_from: jint, is_fine: jboolean) -> jlong[]),
    method!(fn compress_block(block: jbyte[], len: jint) -> jbyte[]),
    method!(fn write_all(backend: BackendHandle, partition: jint,  deletes: jboolean, records: jbyte[], len: jint)),
];

fn raise_epoch(_: &mut Env<'_>, _: JClass<'_>, mut backend: BackendHandle) -> Result<jint> {
    Ok(backend.get().store.raise_epoch()?.cast_signed())
}

fn log_deletions(_: &mut Env<'_>, _: JClass<'_>, mut backend: BackendHandle) -> Result<()> {
    Ok(backend.get().store.log_deletions()?)
}

fn note_deletion(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    len: jint,
    stamp: jint,
) {
    serve(env, backend, len, |store, key| {
        store.note_deletion(partition_id(partition), key, Stamp(stamp.cast_unsigned()))
    });
}

fn forget_changes_before(
    _: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    epoch: jint,
) -> Result<()> {
    Ok(backend
        .get()
        .store
        .forget_changes_before(epoch.cast_unsigned())?)
}

fn changes_known_from(_: &mut Env<'_>, _: JClass<'_>, mut backend: BackendHandle) -> Result<jint> {
    let epoch = backend.get().store.changes_known_from()?;
    Ok(jint::try_from(epoch).unwrap_or(jint::MAX))
}

/// Takes what the hot entries of each key group would add to a full checkpoint, and adds the store's.
fn snapshot_bytes<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    hot_bytes: JLongArray<'local>,
) -> Result<JLongArray<'local>> {
    let mut by_group = arrays::counts(env, &hot_bytes)?;
    backend.get().store.add_snapshot_bytes(&mut by_group)?;
    arrays::new_longs(env, &by_group)
}

/// `links` has the fields of each [`Link`], or is null for a snapshot that shares no files. Returns
/// the fields of Java's `SnapshotPlan`, in the order in which it reads them.
fn plan_snapshot<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    links: JLongArray<'local>,
    group_bytes: JLongArray<'local>,
    known_from: jint,
    is_fine: jboolean,
) -> Result<JLongArray<'local>> {
    let planner = Planner {
        group_bytes: &arrays::counts(env, &group_bytes)?,
        known_from: known_from.cast_unsigned(),
        grain: if is_fine { Grain::FINE } else { Grain::USUAL },
    };
    let link = |&[bytes, from, to, is_last, next_epoch]: &[u64; 5]| Link {
        bytes,
        rewritten: from as u32..to as u32,
        is_last: is_last != 0,
        next_epoch: next_epoch as Epoch,
    };
    let Plan {
        kept,
        selection,
        file_ends,
    } = if links.is_null() {
        planner.alone()
    } else {
        let links = arrays::counts(env, &links)?;
        planner.follow(&links.as_chunks().0.iter().map(link).collect::<Vec<_>>())
    };
    let (since, rewritten) = (selection.since, selection.rewritten);
    let fields = [
        kept.start as u32,
        kept.end as u32,
        since,
        rewritten.start,
        rewritten.end,
    ];
    let fields: Vec<_> = fields.into_iter().chain(file_ends).map(u64::from).collect();
    arrays::new_longs(env, &fields)
}

/// Null if it does not pay.
fn compress_block<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    block: JByteArray<'local>,
    len: jint,
) -> Result<JByteArray<'local>> {
    let compressed = block::compress(&arrays::bytes(env, &block, len as usize)?);
    arrays::new_bytes_or_null(env, compressed)
}

fn write_all(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    partition: jint,

    deletes: jboolean,
    records: JByteArray<'_>,
    len: jint,
) -> Result<()> {
    let id = partition_id(partition);
    let (store, records) = (
        &backend.get().store,
        arrays::bytes(env, &records, len as usize)?,
    );
    if deletes {
        Ok(store.remove_all(id, &records)?)
    } else {
        Ok(store.put_all(id, &records)?)
    }
}
