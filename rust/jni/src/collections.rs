//! The lists and maps of a backend's store.
//!
//! A request is the collection's key and then whatever else the call needs. Each `raw` method returns
//! the length of its reply, and above that the flags that Java's `Reply` reads.

use jni::objects::{JByteArray, JClass};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, NativeMethod};
use spillway_engine::store::{self, CollectionKind, ListScan, MapScan, Outcome, Stamp, Store};

use crate::backend::{Backend, BackendHandle, partition_id};
use crate::error::{Result, guard};

pub const METHODS: &[NativeMethod] = &[
    method!(fn declare_collections(backend: BackendHandle, state: jint, are_maps: jboolean)),
    method!(fn reserve_collection_numbers(backend: BackendHandle, least: jlong) -> jlong),
    method!(raw fn put_collection(backend: BackendHandle, partition: jint, lengths: jlong, stamp: jint) -> jlong),
    method!(raw fn clear_collection(backend: BackendHandle, partition: jint, lengths: jlong, stays_readable: jboolean) -> jlong),
    method!(raw fn take_collection(backend: BackendHandle, partition: jint, lengths: jlong) -> jlong),
    method!(raw fn mark_oversize(backend: BackendHandle, partition: jint, lengths: jlong, fitting_bytes: jlong, fitting_heap_bytes: jlong) -> jlong),
    method!(raw fn append(backend: BackendHandle, partition: jint, lengths: jlong, alone: jboolean) -> jlong),
    method!(raw fn scan_list(backend: BackendHandle, partition: jint, lengths: jlong, number: jlong, from: jlong, limit: jint, opens: jboolean) -> jlong),
    method!(raw fn replace_chunk(backend: BackendHandle, partition: jint, lengths: jlong, chunk: jlong, stays_readable: jboolean) -> jlong),
    method!(raw fn map_get(backend: BackendHandle, partition: jint, lengths: jlong, with_element: jboolean, is_use: jboolean) -> jlong),
    method!(raw fn map_put(backend: BackendHandle, partition: jint, lengths: jlong, is_use: jboolean) -> jlong),
    method!(raw fn map_remove(backend: BackendHandle, partition: jint, lengths: jlong, is_use: jboolean) -> jlong),
    method!(raw fn scan_map(backend: BackendHandle, partition: jint, lengths: jlong, number: jlong, limit: jint, options: jint) -> jlong),
    method!(raw fn read_inline_map(backend: BackendHandle, partition: jint, lengths: jlong) -> jlong),
    method!(raw fn keys_with_hash(backend: BackendHandle, partition: jint, lengths: jlong, hash: jint) -> jlong),
    method!(raw fn note_key_hash(backend: BackendHandle, partition: jint, lengths: jlong, hash: jint) -> jlong),
    method!(fn loadable_collections(backend: BackendHandle, partition: jint) -> jbyte[]),
    method!(fn purge_cleared(backend: BackendHandle, releases: jboolean) -> jboolean),
];

/// The options of `scan_map`. With the first, the rest of the request is the key before the page.
const RESUMES: jint = 1;
const WITH_ELEMENTS: jint = 2;
const IS_USE: jint = 4;
/// The room for a reply is kept while it is no larger.
const MAX_KEPT_REPLY_BYTES: usize = 64 << 10;

/// A call that `is_use` counts towards its collection's claim to the heap.
#[inline]
fn serve(
    env: EnvUnowned<'_>,
    mut backend: BackendHandle,
    lengths: jlong,
    is_use: bool,
    answer: impl FnOnce(
        &Store,
        &[u8],
        &[u8],
        &mut Vec<u8>,
    ) -> std::result::Result<Outcome, store::Error>,
) -> jlong {
    guard(env, || {
        let Backend {
            store,
            controller,
            exchange,
            page,
            ..
        } = backend.get();
        page.clear();
        let outcome = exchange.serve_keyed(lengths, |key, rest, reply| {
            answer(store, key, rest, page).inspect(|_| reply.send(page))
        })?;
        let len = page.len() as jlong;
        if page.capacity() > MAX_KEPT_REPLY_BYTES {
            *page = Vec::new();
        }
        let used = outcome
            .entry_hash
            .filter(|_| is_use && !outcome.is_oversize);
        let flags = [
            outcome.exists,
            outcome.is_oversize,
            outcome.found,
            outcome.is_cleared,
            outcome.has_more,
            outcome.partition_is_used,
            used.is_some_and(|hash| controller.note_read(hash)),
            outcome.is_costly,
        ];
        Ok(flags
            .iter()
            .rfold(0, |bits, &flag| bits << 1 | jlong::from(flag))
            << 32
            | len)
    })
}

fn declare_collections(
    _: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    state: jint,
    are_maps: jboolean,
) -> Result<()> {
    let kind = if are_maps {
        CollectionKind::Maps
    } else {
        CollectionKind::Lists
    };
    Ok(backend.get().store.declare(state as u16, kind)?)
}

fn reserve_collection_numbers(
    _: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    least: jlong,
) -> Result<jlong> {
    Ok(backend.get().store.reserve_numbers(least as u64)? as jlong)
}

/// The `stamp` is negative unless the entry is new here.
fn put_collection(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    stamp: jint,
) -> jlong {
    let stamp = u32::try_from(stamp).ok().map(Stamp);
    serve(env, backend, lengths, false, |store, key, inline, _| {
        store.put_collection(partition_id(partition), key, inline, stamp)
    })
}

fn clear_collection(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    stays_readable: jboolean,
) -> jlong {
    serve(env, backend, lengths, false, |store, key, _, _| {
        store.clear_collection(partition_id(partition), key, stays_readable)
    })
}

/// The reply is the entry's stamp, or -1, in eight bytes.
fn take_collection(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
) -> jlong {
    serve(env, backend, lengths, false, |store, key, _, reply| {
        let (stamp, outcome) = store.take_collection(partition_id(partition), key)?;
        reply.extend(stamp.map_or(-1, |stamp| i64::from(stamp.0)).to_be_bytes());
        Ok(outcome)
    })
}

fn mark_oversize(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    fitting_bytes: jlong,
    fitting_heap_bytes: jlong,
) -> jlong {
    serve(env, backend, lengths, false, |store, key, _, _| {
        store.mark_oversize(
            partition_id(partition),
            key,
            fitting_bytes as u64,
            fitting_heap_bytes as u64,
        )
    })
}

/// If the elements are `alone`, the reply is their chunk, in eight bytes.
fn append(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    alone: jboolean,
) -> jlong {
    serve(
        env,
        backend,
        lengths,
        false,
        |store, key, elements, reply| {
            let (chunk, outcome) = store.append(partition_id(partition), key, elements, alone)?;
            if alone {
                reply.extend(chunk.to_be_bytes());
            }
            Ok(outcome)
        },
    )
}

/// A negative `number` is none. A scan that `opens` the list is a use, and spares an oversize one.
#[expect(clippy::too_many_arguments, reason = "it mirrors the Java method")]
fn scan_list(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    number: jlong,
    from: jlong,
    limit: jint,
    opens: jboolean,
) -> jlong {
    let scan = ListScan {
        number: u64::try_from(number).ok(),
        from: from as u64,
        limit: limit as usize,
        unless_oversize: opens,
    };
    serve(env, backend, lengths, opens, |store, key, _, page| {
        store.scan_list(partition_id(partition), key, scan, page)
    })
}

fn replace_chunk(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    chunk: jlong,
    stays_readable: jboolean,
) -> jlong {
    serve(env, backend, lengths, false, |store, key, elements, _| {
        store.replace_chunk(
            partition_id(partition),
            key,
            chunk as u64,
            elements,
            stays_readable,
        )
    })
}

fn map_get(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    with_element: jboolean,
    is_use: jboolean,
) -> jlong {
    serve(
        env,
        backend,
        lengths,
        is_use,
        |store, key, map_key, reply| {
            store.map_get(partition_id(partition), key, map_key, |element| {
                reply.extend_from_slice(if with_element { element } else { &[] });
            })
        },
    )
}

fn map_put(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    is_use: jboolean,
) -> jlong {
    serve(env, backend, lengths, is_use, |store, key, entries, _| {
        store.map_put(partition_id(partition), key, entries)
    })
}

fn map_remove(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    is_use: jboolean,
) -> jlong {
    serve(env, backend, lengths, is_use, |store, key, map_key, _| {
        store.map_remove(partition_id(partition), key, map_key)
    })
}

/// A negative `number` is none.
#[expect(clippy::too_many_arguments, reason = "it mirrors the Java method")]
fn scan_map(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    number: jlong,
    limit: jint,
    options: jint,
) -> jlong {
    serve(
        env,
        backend,
        lengths,
        options & IS_USE != 0,
        |store, key, after, page| {
            let scan = MapScan {
                number: u64::try_from(number).ok(),
                after: (options & RESUMES != 0).then_some(after),
                limit: limit as usize,
                with_elements: options & WITH_ELEMENTS != 0,
            };
            store.scan_map(partition_id(partition), key, scan, page)
        },
    )
}

fn read_inline_map(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
) -> jlong {
    serve(env, backend, lengths, false, |store, key, _, page| {
        store.read_inline_map(partition_id(partition), key, page)
    })
}

fn keys_with_hash(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    hash: jint,
) -> jlong {
    serve(env, backend, lengths, false, |store, key, _, keys| {
        store.keys_with_hash(partition_id(partition), key, hash, keys)
    })
}

fn note_key_hash(
    env: EnvUnowned<'_>,
    _: JClass<'_>,
    backend: BackendHandle,
    partition: jint,
    lengths: jlong,
    hash: jint,
) -> jlong {
    serve(env, backend, lengths, false, |store, key, map_key, _| {
        store.note_key_hash(partition_id(partition), key, map_key, hash)
    })
}

fn loadable_collections<'local>(
    env: &mut Env<'local>,
    _: JClass<'local>,
    mut backend: BackendHandle,
    partition: jint,
) -> Result<JByteArray<'local>> {
    let keys = backend
        .get()
        .store
        .loadable_collections(partition_id(partition))?;
    Ok(env.byte_array_from_slice(&keys)?)
}

/// If it `releases`, cleared collections stop being readable. True if there is more to purge.
fn purge_cleared(
    _: &mut Env<'_>,
    _: JClass<'_>,
    mut backend: BackendHandle,
    releases: jboolean,
) -> Result<jboolean> {
    let store = &backend.get().store;
    if releases {
        store.release_cleared()?;
    }
    Ok(store.purge_cleared()?)
}
