//! Reads and writes of a backend's store. The first four are the hot path.

use jni::objects::{JByteArray, JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, NativeMethod};
use spillway_engine::store::{self, PartitionId, Store};

use crate::arrays;
use crate::backend::{Backend, BackendHandle, partition_id};
use crate::error::{Result, guard};

pub const METHODS: &[NativeMethod] = &[
    method!(raw fn get(backend: BackendHandle, partition: jint, key_len: jint) -> jlong),
    method!(raw fn put(backend: BackendHandle, partition: jint, key_len: jint, len: jint) -> jlong),
    method!(raw fn append(backend: BackendHandle, partition: jint, key_len: jint, len: jint) -> jlong),
    method!(raw fn remove(backend: BackendHandle, partition: jint, key_len: jint) -> jlong),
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

/// The request's `len` bytes are a key and then a value. Returns the partition's count of entries.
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
    let groups = backend.get().store.mark_loadable(state as u16)?;
    arrays::new_longs(env, &groups.into_iter().map(u64::from).collect::<Vec<_>>())
}

fn clean(_: &mut Env<'_>, _: JClass<'_>, mut backend: BackendHandle) -> Result<jboolean> {
    Ok(backend.get().store.clean()?)
}
