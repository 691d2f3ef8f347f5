//! Frozen views. Each holds its store, so it may outlive its backend.

use jni::objects::{JByteArray, JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, NativeMethod};
use spillway_engine::store::{Digests, Selection, View};

use crate::arrays;
use crate::backend::{Backend, BackendHandle, partition_id};
use crate::error::Result;
use crate::handle::Handle;

pub const METHODS: &[NativeMethod] = &[
    method!(fn open_view(backend: BackendHandle, states: jlong[], since: jint, from: jint, to: jint) -> jlong),
    method!(fn narrow_view(view: ViewHandle, since: jint, from: jint, to: jint)),
    method!(fn use_digests(view: ViewHandle, barrier: jint)),
    method!(fn next_tagged(view: ViewHandle, partition: jint) -> jbyte[]),
    method!(fn tag(view: ViewHandle, partition: jint, batch: jbyte[], len: jint, may_be_unchanged: jboolean) -> jbyte[]),
    method!(fn dictionary(view: ViewHandle, state: jint, number: jint) -> jbyte[]),
    method!(fn longest_extent_bytes(view: ViewHandle) -> jlong),
    method!(fn verify_view(view: ViewHandle)),
    method!(fn close_view(view: ViewHandle)),
    method!(fn next_batch(view: ViewHandle, partition: jint) -> jbyte[]),
    method!(fn park(view: ViewHandle, partition: jint, batch: jbyte[], len: jint,
        may_be_unchanged: jboolean)),
    method!(fn next_deletions(view: ViewHandle, partition: jint) -> jbyte[]),
    method!(fn drops(view: ViewHandle, partition: jint) -> jbyte[]),
    method!(fn keep(view: ViewHandle, group: jint, key: jbyte[], value: jbyte[]) -> jboolean),
    method!(fn recall(view: ViewHandle, group: jint, key: jbyte[]) -> jbyte[]),
];

type ViewHandle = Handle<(View, Digests)>;

fn selection(since: jint, from: jint, to: jint) -> Selection {
    Selection {
        since: since.cast_unsigned(),
        rewritten: from.cast_unsigned()..to.cast_unsigned(),
    }
}

fn open_view(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    states: JLongArray<'_>,
    since: jint,
    from: jint,
    to: jint,
) -> Result<jlong> {
    let states: Vec<_> = arrays::counts(env, &states)?
        .iter()
        .map(|&id| id as u16)
        .collect();
    let Backend { store, digests, .. } = backend.get();
    let view = store.freeze(&states, selection(since, from, to))?;
    Ok(Handle::create((view, digests.clone())))
}

fn narrow_view(
    _: &mut Env<'_>,
    _: JClass<'_>,
    mut view: ViewHandle,
    since: jint,
    from: jint,
    to: jint,
) -> Result<()> {
    Ok(view.get().0.narrow(selection(since, from, to))?)
}

fn use_digests(_: &mut Env<'_>, _: JClass<'_>, mut view: ViewHandle, barrier: jint) -> Result<()> {
    let (view, digests) = view.get();
    view.use_digests(digests, barrier.cast_unsigned());
    Ok(())
}

/// Null at the end of the partition.
fn next_tagged<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut view: ViewHandle,
    partition: jint,
) -> Result<JByteArray<'local>> {
    arrays::new_bytes_or_null(env, view.get().0.next_tagged(partition_id(partition))?)
}

fn tag<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut view: ViewHandle,
    partition: jint,
    batch: JByteArray<'local>,
    len: jint,
    may_be_unchanged: jboolean,
) -> Result<JByteArray<'local>> {
    let batch = arrays::bytes(env, &batch, len as usize)?;
    let tagged = view
        .get()
        .0
        .tag(partition_id(partition), &batch, may_be_unchanged);
    Ok(env.byte_array_from_slice(&tagged)?)
}

fn dictionary<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut view: ViewHandle,
    state: jint,
    number: jint,
) -> Result<JByteArray<'local>> {
    let dictionary = view.get().0.dictionary(state as u16, number as u8);
    Ok(env.byte_array_from_slice(dictionary.expect("a value names it"))?)
}

fn longest_extent_bytes(_: &mut Env<'_>, _: JClass<'_>, mut view: ViewHandle) -> Result<jlong> {
    Ok(view.get().0.longest_extent_bytes() as jlong)
}

fn verify_view(_: &mut Env<'_>, _: JClass<'_>, mut view: ViewHandle) -> Result<()> {
    Ok(view.get().0.verify()?)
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
    arrays::new_bytes_or_null(env, view.get().0.next_batch(partition_id(partition))?)
}

fn park(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut view: ViewHandle,
    partition: jint,
    batch: JByteArray<'_>,
    len: jint,
    may_be_unchanged: jboolean,
) -> Result<()> {
    let batch = arrays::bytes(env, &batch, len as usize)?;
    Ok(view
        .get()
        .0
        .park(partition_id(partition), &batch, may_be_unchanged)?)
}

/// Null at the end of the partition's deletions.
fn next_deletions<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut view: ViewHandle,
    partition: jint,
) -> Result<JByteArray<'local>> {
    arrays::new_bytes_or_null(env, view.get().0.next_deletions(partition_id(partition))?)
}

fn drops<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut view: ViewHandle,
    partition: jint,
) -> Result<JByteArray<'local>> {
    Ok(env.byte_array_from_slice(&view.get().0.drops(partition_id(partition)))?)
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
    Ok(view.get().0.keep(group as u16, &key, &value)?)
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
        .0
        .recall(group as u16, &env.convert_byte_array(&key)?)?;
    arrays::new_bytes_or_null(env, value)
}
