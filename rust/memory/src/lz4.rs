//! LZ4's block format with a dictionary, through the reference library.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ptr::NonNull;
use std::sync::Arc;

use lz4_sys::{LZ4_createStream, LZ4_freeStream, LZ4StreamEncode};

// `lz4-sys` builds these, but does not declare them.
unsafe extern "C" {
    fn LZ4_loadDictSlow(stream: *mut LZ4StreamEncode, dictionary: *const u8, len: c_int) -> c_int;
    fn LZ4_resetStream_fast(stream: *mut LZ4StreamEncode);
    fn LZ4_attach_dictionary(stream: *mut LZ4StreamEncode, loaded: *const LZ4StreamEncode);
    fn LZ4_compress_fast_continue(
        stream: *mut LZ4StreamEncode,
        input: *const u8,
        output: *mut u8,
        input_len: c_int,
        output_len: c_int,
        acceleration: c_int,
    ) -> c_int;
    fn LZ4_decompress_safe_usingDict(
        input: *const u8,
        output: *mut u8,
        input_len: c_int,
        output_len: c_int,
        dictionary: *const u8,
        dictionary_len: c_int,
    ) -> c_int;
}

/// Compresses each input by itself, as if it followed the dictionary. A clone shares that.
pub struct Compressor {
    dictionary: Arc<Loaded>,
    working: Stream,
}

/// A dictionary and its hash table, which points into it.
struct Loaded {
    table: Stream,
    bytes: Arc<[u8]>,
}

// SAFETY: the library only reads a stream that is attached as a dictionary.
unsafe impl Sync for Loaded {}

impl Clone for Compressor {
    fn clone(&self) -> Self {
        Self {
            dictionary: Arc::clone(&self.dictionary),
            working: Stream::new(),
        }
    }
}

impl Compressor {
    /// About what one takes of the Rust heap, without its dictionary.
    pub const HEAP_BYTES: usize = 33 << 10;

    /// The dictionary may be empty.
    pub fn new(bytes: Arc<[u8]>) -> Self {
        let table = Stream::new();
        // SAFETY: the bytes stay where they are, unchanged, for as long as the stream.
        unsafe { LZ4_loadDictSlow(table.0.as_ptr(), bytes.as_ptr(), len_of(&bytes)) };
        Self {
            dictionary: Arc::new(Loaded { table, bytes }),
            working: Stream::new(),
        }
    }

    /// Whether one is a clone of the other, or was made of the same `Arc`.
    pub fn shares_dictionary_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.dictionary.bytes, &other.dictionary.bytes)
    }

    /// Appends the compressed input to `output`, unless it would take more than `max_len`.
    pub fn compress(&mut self, input: &[u8], max_len: usize, output: &mut Vec<u8>) -> bool {
        output.reserve(max_len);
        let (working, room) = (self.working.0.as_ptr(), output.spare_capacity_mut());
        // SAFETY: the reset makes the stream forget the last input. The library reads only the
        // input and the dictionary, and writes only within `max_len`, the first `len` bytes whole.
        unsafe {
            LZ4_resetStream_fast(working);
            LZ4_attach_dictionary(working, self.dictionary.table.0.as_ptr());
            let len = LZ4_compress_fast_continue(
                working,
                input.as_ptr(),
                room.as_mut_ptr().cast(),
                len_of(input),
                len_of(&room[..max_len]),
                1,
            );
            output.set_len(output.len() + len.max(0) as usize);
            len > 0
        }
    }
}

/// Fills `output`. False unless the input, which may be anything, stands for just that many bytes.
#[inline]
pub fn decompress(dictionary: &[u8], input: &[u8], output: &mut [u8]) -> bool {
    // SAFETY: this function of the library stays inside the three slices for every input.
    let len = unsafe {
        LZ4_decompress_safe_usingDict(
            input.as_ptr(),
            output.as_mut_ptr(),
            len_of(input),
            len_of(output),
            dictionary.as_ptr(),
            len_of(dictionary),
        )
    };
    len == len_of(output)
}

fn len_of<T>(items: &[T]) -> c_int {
    c_int::try_from(items.len()).expect("nothing is longer than a Java array")
}

struct Stream(NonNull<LZ4StreamEncode>);

// SAFETY: a stream is plain memory that belongs to no thread.
unsafe impl Send for Stream {}

impl Stream {
    fn new() -> Self {
        // SAFETY: it has no conditions.
        Self(NonNull::new(unsafe { LZ4_createStream() }).expect("memory for an LZ4 stream"))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream came from the library, and is not used again.
        unsafe { LZ4_freeStream(self.0.as_ptr()) };
    }
}
