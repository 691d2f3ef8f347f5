//! Tells a block that is being worked through from one that a random read has happened to hit.
//!
//! Windows and timers are used in about the order in which they were written. The system's own
//! read-ahead cannot see that, since the reads take turns between the blocks of all key groups.

const SLOTS: usize = 1 << 12;
/// So many misses in one block, each soon after the last, are no chance.
const RUN_MISSES: u8 = 4;
/// *Soon* is within one miss for each so many bytes of all files: those of 16 full blocks. Uniform
/// reads then make a run once in 4,000 times.
const BYTES_PER_MISS: u64 = 4 << 20;

#[derive(Clone, Copy, Default)]
struct Run {
    block: u64,
    last_offset: u32,
    last_miss: u32,
    misses: u8,
}

#[derive(Default)]
pub(crate) struct Locality {
    /// The last block that was missed under each hash. Allocated by the first miss.
    runs: Vec<Run>,
    /// The clock, which wraps.
    misses: u32,
}

impl Locality {
    /// Notes a read that the page cache cannot serve. True if all of its block will soon be wanted.
    pub fn note_miss(&mut self, block: u64, offset: usize, file_bytes: u64) -> bool {
        self.runs.resize(SLOTS, Run::default());
        self.misses = self.misses.wrapping_add(1);
        let slot = block.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOTS.ilog2());
        let run = &mut self.runs[slot as usize];
        let gap = u64::from(self.misses.wrapping_sub(run.last_miss));
        let misses = match run.block == block && gap * BYTES_PER_MISS <= file_bytes {
            true => (run.misses + u8::from(run.last_offset != offset as u32)).max(1),
            false => 1,
        };
        *run = Run {
            block,
            last_offset: offset as u32,
            last_miss: self.misses,
            misses: misses % RUN_MISSES,
        };
        misses == RUN_MISSES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK_BYTES: u64 = 256 << 10;

    /// How many of so many misses have their whole block read.
    fn whole_reads(blocks: u64, misses: u64, mut place: impl FnMut(u64) -> (u64, usize)) -> usize {
        let mut locality = Locality::default();
        let mut is_whole = |(block, offset): (u64, usize)| {
            locality.note_miss(block * BLOCK_BYTES, offset, blocks * BLOCK_BYTES)
        };
        (0..misses).filter(|&miss| is_whole(place(miss))).count()
    }

    #[test]
    fn uniform_reads_seldom_take_a_whole_block() {
        let mut rng = fastrand::Rng::with_seed(1);
        for blocks in [10, 1_000, 50_000, 5_000_000] {
            let place = |_| (rng.u64(..blocks), rng.usize(..BLOCK_BYTES as usize));
            assert!(whole_reads(blocks, 200_000, place) < 100, "{blocks} blocks");
        }
    }

    #[test]
    fn key_groups_that_take_turns_are_each_read_whole() {
        let place = |miss| (miss % 128 * 300, miss as usize);
        assert!(whole_reads(50_000, 4 * 128, place) > 120);
    }

    #[test]
    fn one_record_makes_no_run() {
        assert_eq!(whole_reads(50_000, 100, |_| (1, 64)), 0);
    }
}
