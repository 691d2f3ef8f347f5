//! Epochs, the log of deletions, chains of checkpoint files, and the bulk writes of a restore.

use jni::objects::{JByteArray, JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, NativeMethod};
use spillway_engine::chain::{self, Link};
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
    method!(fn files_to_keep(backend: BackendHandle, links: jlong[], hot_bytes: jlong) -> jint),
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

/// Takes (bytes, next epoch) pairs, and what the hot entries would add to a full checkpoint.
fn files_to_keep(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    links: JLongArray<'_>,
    hot_bytes: jlong,
) -> Result<jint> {
    let store = &backend.get().store;
    let link = |&[bytes, next_epoch]: &[u64; 2]| Link {
        bytes,
        next_epoch: next_epoch as Epoch,
    };
    let links: Vec<_> = arrays::counts(env, &links)?
        .as_chunks()
        .0
        .iter()
        .map(link)
        .collect();
    let live_bytes = store.stats()?.snapshot_bytes + hot_bytes as u64;
    Ok(chain::files_to_keep(&links, live_bytes, store.changes_known_from()?) as jint)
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
