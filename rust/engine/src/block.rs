//! LZ4 for the blocks of checkpoint files. It finds what neighbouring records share, keys included.

use std::sync::Arc;

use spillway_memory::lz4::{self, Compressor};

/// Nothing unless it saves a sixteenth, which a restore would otherwise undo for little gain.
pub fn compress(block: &[u8]) -> Option<Vec<u8>> {
    let (mut compressed, max_len) = (Vec::new(), block.len() - block.len() / 16);
    let fits = Compressor::new(Arc::new([])).compress(block, max_len, &mut compressed);
    fits.then_some(compressed)
}

/// False unless the bytes stand for just so many as `block` has room for.
pub fn decompress(compressed: &[u8], block: &mut [u8]) -> bool {
    lz4::decompress(&[], compressed, block)
}
