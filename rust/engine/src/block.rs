//! LZ4 for the blocks of checkpoint files. It finds what neighbouring records share, keys included.

use std::sync::Arc;

use spillway_memory::lz4::{self, Compressor};

/// Nothing unless it saves an eighth, which a restore would otherwise undo for little gain.
pub fn compress(block: &[u8]) -> Option<Vec<u8>> {
    let (mut compressed, max_len) = (Vec::new(), block.len() - block.len() / 8);
    let fits = Compressor::new(Arc::new([])).compress(block, max_len, &mut compressed);
    fits.then_some(compressed)
}

/// Nothing unless the bytes stand for a block of just this length.
pub fn decompress(compressed: &[u8], len: usize) -> Option<Vec<u8>> {
    let mut block = vec![0; len];
    lz4::decompress(&[], compressed, &mut block).then_some(block)
}
