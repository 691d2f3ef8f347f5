//! The threads of a restore. Each holds the store, and needs no lock of Java's.

use jni::objects::{JByteArray, JClass};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, NativeMethod};
use spillway_engine::block;
use spillway_engine::store::{self, BlockKind, Restorer};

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
    method!(fn end_file(restorer: RestorerHandle) -> jboolean),
];

/// The room for a block is kept for the next one, unless it is larger than this.
const MAX_KEPT_BYTES: usize = 1 << 20;

type RestorerHandle = Handle<Lane>;

struct Lane {
    restorer: Restorer,
    payload: Vec<u8>,
    records: Vec<u8>,
}

fn first(room: &mut Vec<u8>, len: usize) -> &mut [u8] {
    room.resize(room.len().max(len), 0);
    &mut room[..len]
}

fn open_restorer(_: &mut Env<'_>, _: JClass<'_>, mut backend: BackendHandle) -> Result<jlong> {
    Ok(Handle::create(Lane {
        restorer: backend.get().store.restorer()?,
        payload: Vec::new(),
        records: Vec::new(),
    }))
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
    Ok((restorer.get().restorer).add_dictionary(state as u16, number as u8, &bytes)?)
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
    let lane = restorer.get();
    let mut records = first(&mut lane.payload, len as usize);
    arrays::fill(env, &payload, records)?;
    if let Ok(plain_len) = usize::try_from(plain_len) {
        let plain = first(&mut lane.records, plain_len);
        if !block::decompress(records, plain) {
            return Ok(false);
        }
        records = plain;
    }
    let makes_sense = decodable(lane.restorer.load(partition_id(partition), kind, records))?;
    for room in [&mut lane.payload, &mut lane.records] {
        room.truncate(MAX_KEPT_BYTES);
        room.shrink_to(MAX_KEPT_BYTES);
    }
    Ok(makes_sense)
}

/// False if what was left of the file makes no sense.
fn end_file(_: &mut Env<'_>, _: JClass<'_>, mut restorer: RestorerHandle) -> Result<jboolean> {
    decodable(restorer.get().restorer.end_file().map(|()| true))
}

/// Leaves it to Java to report a value that cannot be decompressed, since Java knows the file.
fn decodable(makes_sense: std::result::Result<bool, store::Error>) -> Result<bool> {
    match makes_sense {
        Err(store::Error::Undecodable) => Ok(false),
        other => Ok(other?),
    }
}
