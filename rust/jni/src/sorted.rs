//! What the store keeps in order: timer queues, and sets of keys.

use jni::objects::{JByteArray, JClass};
use jni::sys::{jboolean, jint};
use jni::{Env, EnvUnowned, NativeMethod};
use spillway_engine::store::{Stamp, Ties};

use crate::backend::{Backend, BackendHandle, partition_id};
use crate::error::Result;
use crate::store::serve;

pub const METHODS: &[NativeMethod] = &[
    method!(raw fn add_timer(backend: BackendHandle, partition: jint, len: jint, stamp: jint) -> jboolean),
    method!(raw fn remove_timer(backend: BackendHandle, partition: jint, len: jint) -> jboolean),
    method!(fn declare_timers(backend: BackendHandle, state: jint, ties_by_key_group: jboolean)),
    method!(fn take_first_timers(backend: BackendHandle, state: jint) -> jbyte[]),
    method!(raw fn list_key(backend: BackendHandle, partition: jint, len: jint) -> jboolean),
    method!(raw fn unlist_key(backend: BackendHandle, partition: jint, len: jint)),
    method!(fn listed_keys(backend: BackendHandle, partition: jint, len: jint, limit: jint) -> jbyte[]),
];

fn add_timer(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    len: jint,
    stamp: jint,
) -> jboolean {
    serve(env, backend, len, |store, timer| {
        store.add_timer(partition_id(partition), timer, Stamp(stamp.cast_unsigned()))
    })
}

fn remove_timer(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    len: jint,
) -> jboolean {
    serve(env, backend, len, |store, timer| {
        store.remove_timer(partition_id(partition), timer)
    })
}

fn declare_timers(
    _: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    state: jint,
    ties_by_key_group: jboolean,
) -> Result<()> {
    let ties = if ties_by_key_group {
        Ties::ByKeyGroup
    } else {
        Ties::ByBytes
    };
    Ok(backend.get().store.declare_timers(state as u16, ties)?)
}

fn take_first_timers<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    state: jint,
) -> Result<JByteArray<'local>> {
    Ok(env.byte_array_from_slice(&backend.get().store.take_first_timers(state as u16)?)?)
}

fn list_key(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    len: jint,
) -> jboolean {
    serve(env, backend, len, |store, key| {
        store.list_key(partition_id(partition), key)
    })
}

fn unlist_key(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    len: jint,
) {
    serve(env, backend, len, |store, key| {
        store.unlist_key(partition_id(partition), key)
    });
}

/// The request is the key to start from.
fn listed_keys<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    partition: jint,
    len: jint,
    limit: jint,
) -> Result<JByteArray<'local>> {
    let Backend {
        store, exchange, ..
    } = backend.get();
    let keys = exchange.serve(len as usize, |from, _| {
        store.listed_keys(partition_id(partition), from, limit as usize)
    })?;
    Ok(env.byte_array_from_slice(&keys)?)
}
