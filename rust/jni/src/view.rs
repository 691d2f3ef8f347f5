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
    method!(fn open_view(backend: BackendHandle, states: jlong[]) -> jlong),
    method!(fn close_view(view: ViewHandle)),
    method!(fn next_batch(view: ViewHandle, partition: jint) -> jbyte[]),
    method!(fn park(view: ViewHandle, partition: jint, batch: jbyte[], len: jint)),
    method!(fn is_new_key(view: ViewHandle, group: jint, key: jbyte[]) -> jboolean),
];

type ViewHandle = Handle<View>;

fn open_view(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    states: JLongArray<'_>,
) -> Result<jlong> {
    let states: Vec<_> = arrays::counts(env, &states)?
        .iter()
        .map(|&id| id as u16)
        .collect();
    Ok(Handle::create(backend.get().store.freeze(&states)?))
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
    match view.get().next_batch(partition_id(partition))? {
        Some(batch) => Ok(env.byte_array_from_slice(&batch)?),
        None => Ok(JByteArray::default()),
    }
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

fn is_new_key(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut view: ViewHandle,
    group: jint,
    key: JByteArray<'_>,
) -> Result<jboolean> {
    Ok(view
        .get()
        .is_new_key(group as u16, &env.convert_byte_array(&key)?)?)
}
