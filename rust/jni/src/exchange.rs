//! How keys and values cross: through one direct buffer, half for requests and half for replies.
//!
//! What is too long for its half crosses as a Java array, in a call of its own.

use std::ptr::NonNull;
use std::slice;

pub struct Exchange {
    start: NonNull<u8>,
    half_len: usize,
    long_request: Vec<u8>,
    long_reply: Vec<u8>,
}

// SAFETY: the buffer belongs to no thread, and its one owner makes one call at a time.
unsafe impl Send for Exchange {}

impl Exchange {
    /// # Safety
    /// The `len` bytes at `start` must outlive the result, and be left alone during native calls.
    pub unsafe fn new(start: NonNull<u8>, len: usize) -> Self {
        Self {
            start,
            half_len: len / 2,
            long_request: Vec::new(),
            long_reply: Vec::new(),
        }
    }

    pub fn stage_long_request(&mut self, request: Vec<u8>) {
        self.long_request = request;
    }

    pub fn take_long_reply(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.long_reply)
    }

    /// Calls `answer` with the `len` bytes of the request and a place for the reply.
    #[inline]
    pub fn serve<T>(&mut self, len: usize, answer: impl FnOnce(&[u8], Reply<'_>) -> T) -> T {
        // SAFETY: see `new`.
        let buffer = unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), 2 * self.half_len) };
        let (request, short) = buffer.split_at_mut(self.half_len);
        let reply = Reply {
            short,
            long: &mut self.long_reply,
        };
        match request.get(..len) {
            Some(request) => answer(request, reply),
            None => answer(&std::mem::take(&mut self.long_request)[..len], reply),
        }
    }

    /// The same for a request that is a key and a rest. `lengths` has that of the key in its upper half,
    /// and that of the request in the lower.
    #[inline]
    pub fn serve_keyed<T>(
        &mut self,
        lengths: i64,
        answer: impl FnOnce(&[u8], &[u8], Reply<'_>) -> T,
    ) -> T {
        self.serve(lengths as u32 as usize, |request, reply| {
            let (key, rest) = request.split_at((lengths >> 32) as usize);
            answer(key, rest, reply)
        })
    }
}

pub struct Reply<'a> {
    short: &'a mut [u8],
    long: &'a mut Vec<u8>,
}

impl Reply<'_> {
    #[inline]
    pub fn send(self, bytes: &[u8]) {
        match self.short.get_mut(..bytes.len()) {
            Some(room) => room.copy_from_slice(bytes),
            None => *self.long = bytes.to_vec(),
        }
    }
}
