//! Frozen views. Each holds its store, so it may outlive its backend.

use jni::objects::{JByteArray, JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, NativeMethod};
use spillway_engine::store::View;

use crate::arrays;
use crate::backend::{BackendHandle, partition_id};
use crate::error::Result;
use crate::handle::Handle;

pub const METHODS: &[NativeMethod] = &[
    method!(fn open_view(backend: BackendHandle, states: jlong[], since: jint) -> jlong),
    method!(fn verify_view(view: ViewHandle)),
    method!(fn close_view(view: ViewHandle)),
    method!(fn next_batch(view: ViewHandle, partition: jint) -> jbyte[]),
    method!(fn park(view: ViewHandle, partition: jint, batch: jbyte[], len: jint)),
    method!(fn next_deletions(view: ViewHandle, partition: jint) -> jbyte[]),
    method!(fn drops(view: ViewHandle, partition: jint) -> jbyte[]),
    method!(fn keep(view: ViewHandle, group: jint, key: jbyte[], value: jbyte[]) -> jboolean),
    method!(fn recall(view: ViewHandle, group: jint, key: jbyte[]) -> jbyte[]),
];

type ViewHandle = Handle<View>;

fn open_view(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    states: JLongArray<'_>,
    since: jint,
) -> Result<jlong> {
    let states: Vec<_> = arrays::counts(env, &states)?
        .iter()
        .map(|&id| id as u16)
        .collect();
    Ok(Handle::create(
        backend.get().store.freeze(&states, since.cast_unsigned())?,
    ))
}

fn verify_view(_: &mut Env<'_>, _: JClass<'_>, mut view: ViewHandle) -> Result<()> {
    Ok(view.get().verify()?)
}

fn close_view(_: &mut Env<'_>, _: JClass<'_>, view: ViewHandle) -> Result<()> {
    view.close();
    Ok(())
}

/// Null at the end of the partition.
fn next_batch<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut view: ViewHandle,
    partition: jint,
) -> Result<JByteArray<'local>> {
    arrays::new_bytes_or_null(env, view.get().next_batch(partition_id(partition))?)
}

fn park(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut view: ViewHandle,
    partition: jint,
    batch: JByteArray<'_>,
    len: jint,
) -> Result<()> {
    let batch = arrays::bytes(env, &batch, len as usize)?;
    Ok(view.get().park(partition_id(partition), &batch)?)
}

/// Null at the end of the partition's deletions.
fn next_deletions<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut view: ViewHandle,
    partition: jint,
) -> Result<JByteArray<'local>> {
    arrays::new_bytes_or_null(env, view.get().next_deletions(partition_id(partition))?)
}

fn drops<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut view: ViewHandle,
    partition: jint,
) -> Result<JByteArray<'local>> {
    Ok(env.byte_array_from_slice(&view.get().drops(partition_id(partition)))?)
}

fn keep(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut view: ViewHandle,
    group: jint,
    key: JByteArray<'_>,
    value: JByteArray<'_>,
) -> Result<jboolean> {
    let (key, value) = (
        env.convert_byte_array(&key)?,
        env.convert_byte_array(&value)?,
    );
    Ok(view.get().keep(group as u16, &key, &value)?)
}

fn recall<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut view: ViewHandle,
    group: jint,
    key: JByteArray<'local>,
) -> Result<JByteArray<'local>> {
    let value = view
        .get()
        .recall(group as u16, &env.convert_byte_array(&key)?)?;
    arrays::new_bytes_or_null(env, value)
}
