//! The threads of a restore. Each holds the store, and needs no lock of Java's.

use jni::objects::{JByteArray, JClass};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, NativeMethod};
use spillway_engine::block;
use spillway_engine::store::{BlockKind, Restorer};

use crate::arrays;
use crate::backend::{BackendHandle, partition_id};
use crate::error::Result;
use crate::handle::Handle;

pub const METHODS: &[NativeMethod] = &[
    method!(fn open_restorer(backend: BackendHandle) -> jlong),
    method!(fn close_restorer(restorer: RestorerHandle)),
    method!(fn add_dictionary(restorer: RestorerHandle, state: jint, number: jint, bytes: jbyte[])),
    method!(fn load_block(restorer: RestorerHandle, partition: jint, kind: jint, payload: jbyte[],
        len: jint, plain_len: jint) -> jboolean),
    method!(fn end_file(restorer: RestorerHandle)),
];

type RestorerHandle = Handle<Restorer>;

fn open_restorer(_: &mut Env<'_>, _: JClass<'_>, mut backend: BackendHandle) -> Result<jlong> {
    Ok(Handle::create(backend.get().store.restorer()?))
}

fn close_restorer(_: &mut Env<'_>, _: JClass<'_>, restorer: RestorerHandle) -> Result<()> {
    restorer.close();
    Ok(())
}

fn add_dictionary(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut restorer: RestorerHandle,
    state: jint,
    number: jint,
    bytes: JByteArray<'_>,
) -> Result<()> {
    let bytes = env.convert_byte_array(&bytes)?;
    Ok((restorer.get()).add_dictionary(state as u16, number as u8, &bytes)?)
}

/// The `kind` is the code of one of Java's `NativeRestorer.Kind`. The `plain_len` is negative unless the
/// payload is compressed. False if it makes no sense.
#[expect(clippy::too_many_arguments, reason = "it mirrors the Java method")]
fn load_block(
    env: &mut Env<'_>,
    _: JClass<'_>,
    mut restorer: RestorerHandle,
    partition: jint,
    kind: jint,
    payload: JByteArray<'_>,
    len: jint,
    plain_len: jint,
) -> Result<jboolean> {
    use BlockKind::{Deletes, Drops, TaggedWrites, Writes};
    let kind = [Writes, TaggedWrites, Deletes, Drops][kind as usize];
    let payload = arrays::bytes(env, &payload, len as usize)?;
    let records = match usize::try_from(plain_len) {
        Ok(plain_len) => block::decompress(&payload, plain_len),
        Err(_) => Some(payload),
    };
    let load = |records: Vec<u8>| restorer.get().load(partition_id(partition), kind, &records);
    Ok(records.map_or(Ok(false), load)?)
}

fn end_file(_: &mut Env<'_>, _: JClass<'_>, mut restorer: RestorerHandle) -> Result<()> {
    Ok(restorer.get().end_file()?)
}
