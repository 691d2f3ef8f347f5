//! Reads and writes of a backend's store. The `raw` methods are the hot path.

use jni::objects::{JByteArray, JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, NativeMethod};
use spillway_engine::store::{self, Need, Stamp, Store, SweepPosition, batch};

use crate::arrays;
use crate::backend::{Backend, BackendHandle, partition_id};
use crate::error::{Result, guard};

pub const METHODS: &[NativeMethod] = &[
    method!(raw fn get(backend: BackendHandle, partition: jint, key_len: jint) -> jlong),
    method!(raw fn put(backend: BackendHandle, partition: jint, key_len: jint, len: jint, stamp: jint)),
    method!(raw fn expect_search(backend: BackendHandle, partition: jint, key_len: jint, is_deferred: jboolean)),
    method!(raw fn prefetch(backend: BackendHandle, partition: jint, lengths: jlong, need: jint, round: jint) -> jboolean),
    method!(raw fn take(backend: BackendHandle, partition: jint, key_len: jint) -> jlong),
    method!(raw fn remove(backend: BackendHandle, partition: jint, key_len: jint) -> jlong),
    method!(fn expire(backend: BackendHandle, partition: jint, cutoff_ms: jlong, cursor: jlong[]) -> jbyte[]),
    method!(fn stage_long_request(backend: BackendHandle, key: jbyte[], rest: jbyte[], rest_len: jint)),
    method!(fn take_long_reply(backend: BackendHandle) -> jbyte[]),
    method!(fn peek(backend: BackendHandle, partition: jint) -> jbyte[]),
    method!(fn mark_loadable(backend: BackendHandle, state: jint) -> jlong[]),
    method!(fn entries(backend: BackendHandle, state: jint) -> jlong),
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
                jlong::from(controller.note_read(found.entry_hash)) << 32
                    | found.value.len() as jlong
            })
        })?;
        Ok(found.unwrap_or(-1))
    })
}

/// The request is a key and then a value. The `stamp` is negative unless the entry is new here.
fn put(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    key_len: jint,
    len: jint,
    stamp: jint,
) {
    serve(env, backend, len, |store, request| {
        let (key, value) = request.split_at(key_len as usize);
        store.put(
            partition_id(partition),
            key,
            value,
            u32::try_from(stamp).ok().map(Stamp),
        )
    });
}

fn expect_search(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    key_len: jint,
    is_deferred: jboolean,
) {
    serve(env, backend, key_len, |store, key| match is_deferred {
        true => store.expect_write(partition_id(partition), key),
        false => store.expect_search(partition_id(partition), key),
    });
}

/// The request is a key and then any map key. `need` is the code of one of Java's `Need`s.
fn prefetch(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    need: jint,
    round: jint,
) -> jboolean {
    guard(env, || {
        let Backend {
            store,
            controller,
            exchange,
            ..
        } = backend.get();
        let is_ready = exchange.serve_keyed(lengths, |key, map_key, _| {
            let need = [Need::Entry, Need::Element(map_key), Need::Elements][need as usize];
            store.prefetch(partition_id(partition), key, need, round.cast_unsigned())
        })?;
        Ok(is_ready && !(round < 2 && controller.feigns_disk()))
    })
}

/// The entry's stamp in the lower half, or -1. Bit 32 is set if the partition has entries left.
fn take(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    key_len: jint,
) -> jlong {
    serve(env, backend, key_len, |store, key| {
        let (stamp, entries) = store.take(partition_id(partition), key)?;
        Ok(jlong::from(entries > 0) << 32 | jlong::from(stamp.map_or(u32::MAX, |stamp| stamp.0)))
    })
}

/// How many entries the partition has left.
fn remove(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    key_len: jint,
) -> jlong {
    serve(env, backend, key_len, |store, key| {
        Ok(store.remove(partition_id(partition), key)? as jlong)
    })
}

/// The body of a `raw` method whose request has `len` bytes.
#[inline]
pub fn serve<T: Default>(
    env: EnvUnowned<'_>,
    mut backend: BackendHandle,
    len: jint,
    answer: impl FnOnce(&Store, &[u8]) -> std::result::Result<T, store::Error>,
) -> T {
    guard(env, || {
        let Backend {
            store, exchange, ..
        } = backend.get();
        Ok(exchange.serve(len as usize, |request, _| answer(store, request))?)
    })
}

fn stage_long_request(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    key: JByteArray<'_>,
    rest: JByteArray<'_>,
    rest_len: jint,
) -> Result<()> {
    let key_len = key.len(env)?;
    let mut request = vec![0; key_len + rest_len as usize];
    arrays::fill(env, &key, &mut request[..key_len])?;
    arrays::fill(env, &rest, &mut request[key_len..])?;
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

fn entries(
    _: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    state: jint,
) -> Result<jlong> {
    Ok(backend.get().store.entries(state as u16)? as jlong)
}

/// `cursor` brings the position to start at. It takes back the next one, or -1, the count of entries
/// left and the bytes removed. Returns a batch of one record, whose key is the batch of the removed
/// keys, and whose value is that of the stale lists.
fn expire<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    partition: jint,
    cutoff_ms: jlong,
    cursor: JLongArray<'local>,
) -> Result<JByteArray<'local>> {
    let from = SweepPosition::from_bits(arrays::counts(env, &cursor)?[0]);
    let expired = (backend.get().store).expire(partition_id(partition), from, cutoff_ms)?;
    let next = expired.next.map_or(u64::MAX, SweepPosition::to_bits);
    let fields = [next, expired.entries, expired.removed_bytes];
    cursor.set_region(env, 0, &fields.map(u64::cast_signed))?;
    let mut keys = Vec::new();
    batch::push(&mut keys, &expired.removed, &expired.stale_lists);
    Ok(env.byte_array_from_slice(&keys)?)
}
