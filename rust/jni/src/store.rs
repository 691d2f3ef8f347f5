//! Reads and writes of a backend's store. The `raw` methods are the hot path.

use jni::objects::{JByteArray, JClass, JLongArray, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, NativeMethod};
use spillway_engine::store::{self, PartitionId, Stamps, Store};

use crate::arrays;
use crate::backend::{Backend, BackendHandle, partition_id};
use crate::error::{Result, guard};

pub const METHODS: &[NativeMethod] = &[
    method!(raw fn get(backend: BackendHandle, partition: jint, key_len: jint) -> jlong),
    method!(raw fn put(backend: BackendHandle, partition: jint, key_len: jint, len: jint) -> jlong),
    method!(raw fn append(backend: BackendHandle, partition: jint, key_len: jint, len: jint) -> jlong),
    method!(raw fn remove(backend: BackendHandle, partition: jint, key_len: jint) -> jlong),
    method!(raw fn insert_sorted(backend: BackendHandle, partition: jint, key_len: jint) -> jlong),
    method!(raw fn remove_sorted(backend: BackendHandle, partition: jint, key_len: jint) -> jlong),
    method!(fn take_first_sorted(backend: BackendHandle, state: jint) -> jbyte[]),
    method!(fn expire(backend: BackendHandle, partition: jint, stamps: JString, cutoff_ms: jlong, cursor: jlong[]) -> jbyte[]),
    method!(fn stage_long_request(backend: BackendHandle, request: jbyte[], len: jint)),
    method!(fn take_long_reply(backend: BackendHandle) -> jbyte[]),
    method!(fn peek(backend: BackendHandle, partition: jint) -> jbyte[]),
    method!(fn mark_loadable(backend: BackendHandle, state: jint) -> jlong[]),
    method!(fn clean(backend: BackendHandle) -> jboolean),
];

/// -1 for no entry. Otherwise the value's length, with bit 32 set if the entry should be hot.
fn get(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    partition: jint,
    key_len: jint,
) -> jlong {
    guard(env, || {
        let Backend {
            store,
            controller,
            exchange,
            ..
        } = backend.get();
        let found = exchange.serve(key_len as usize, |key, reply| {
            store.get(partition_id(partition), key, |found| {
                reply.send(found.value);
                jlong::from(controller.proves_hot(found.key_hash)) << 32
                    | found.value.len() as jlong
            })
        })?;
        Ok(found.unwrap_or(-1))
    })
}

fn put(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    key_len: jint,
    len: jint,
) -> jlong {
    write(env, backend, partition, key_len, len, Store::put)
}

fn append(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    key_len: jint,
    len: jint,
) -> jlong {
    write(env, backend, partition, key_len, len, Store::append)
}

fn remove(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    key_len: jint,
) -> jlong {
    write(
        env,
        backend,
        partition,
        key_len,
        key_len,
        |store, id, key, _| store.remove(id, key),
    )
}

/// 1 if the key is new, else 0.
fn insert_sorted(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    key_len: jint,
) -> jlong {
    write(
        env,
        backend,
        partition,
        key_len,
        key_len,
        |store, id, key, _| store.insert_sorted(id, key).map(u64::from),
    )
}

/// 1 if the key was there, else 0.
fn remove_sorted(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    key_len: jint,
) -> jlong {
    write(
        env,
        backend,
        partition,
        key_len,
        key_len,
        |store, id, key, _| store.remove_sorted(id.state, key).map(u64::from),
    )
}

/// The request's `len` bytes are a key and then a value. Returns the count that `change` gives.
#[inline]
fn write(
    env: EnvUnowned<'_>,
    mut backend: BackendHandle,
    partition: jint,
    key_len: jint,
    len: jint,
    change: impl FnOnce(&Store, PartitionId, &[u8], &[u8]) -> std::result::Result<u64, store::Error>,
) -> jlong {
    guard(env, || {
        let Backend {
            store, exchange, ..
        } = backend.get();
        let entries = exchange.serve(len as usize, |request, _| {
            let (key, value) = request.split_at(key_len as usize);
            change(store, partition_id(partition), key, value)
        })?;
        Ok(entries as jlong)
    })
}

fn stage_long_request(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    request: JByteArray<'_>,
    len: jint,
) -> Result<()> {
    let request = arrays::bytes(env, &request, len as usize)?;
    backend.get().exchange.stage_long_request(request);
    Ok(())
}

fn take_long_reply<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
) -> Result<JByteArray<'local>> {
    Ok(env.byte_array_from_slice(&backend.get().exchange.take_long_reply())?)
}

fn peek<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    partition: jint,
) -> Result<JByteArray<'local>> {
    Ok(env.byte_array_from_slice(&backend.get().store.peek(partition_id(partition))?)?)
}

fn mark_loadable<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    state: jint,
) -> Result<JLongArray<'local>> {
    let backend = backend.get();
    let groups = backend.store.mark_loadable(state as u16)?;
    if !groups.is_empty() {
        backend.controller.note_restored();
    }
    arrays::new_longs(env, &groups.into_iter().map(u64::from).collect::<Vec<_>>())
}

fn clean(_: &mut Env<'_>, _: JClass<'_>, mut backend: BackendHandle) -> Result<jboolean> {
    Ok(backend.get().store.clean()?)
}

fn take_first_sorted<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    state: jint,
) -> Result<JByteArray<'local>> {
    Ok(env.byte_array_from_slice(&backend.get().store.take_first_sorted(state as u16)?)?)
}

/// `cursor` brings the extent to start at. It takes back the next one, or -1, and the count of
/// entries left. Returns the lists that Java must shorten.
fn expire<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    partition: jint,
    stamps: JString<'local>,
    cutoff_ms: jlong,
    cursor: JLongArray<'local>,
) -> Result<JByteArray<'local>> {
    let stamps = match stamps.try_to_string(env)?.as_str() {
        "LIST" => Stamps::List,
        "MAP" => Stamps::Map,
        _ => Stamps::Value,
    };
    let from_extent = arrays::counts(env, &cursor)?[0] as usize;
    let expired =
        backend
            .get()
            .store
            .expire(partition_id(partition), from_extent, stamps, cutoff_ms)?;
    let next_extent = expired.next_extent.map_or(-1, |extent| extent as jlong);
    cursor.set_region(env, 0, &[next_extent, expired.entries as jlong])?;
    Ok(env.byte_array_from_slice(&expired.lists)?)
}
