//! What the next checkpoint keeps of the last one, what it writes, and in how many files.
//!
//! An incremental checkpoint is a *chain* of files that apply in order. Each checkpoint adds the changes
//! since the last file that it keeps. Once the chain has too much that is out of date, a *round* begins:
//! one checkpoint after another also rewrites the next few [slices](Selection) of the state. The files
//! that have rewritten each slice last, and those after them, are all that a chain needs.

use std::ops::Range;

use crate::store::{Epoch, SLICES_PER_GROUP, Selection};

/// A round takes at most this many checkpoints.
const STEPS_PER_ROUND: u64 = 16;
/// A chain of small files is shortened at this length. A round may add a file for each step.
const LONG_CHAIN_FILES: usize = 48;
/// One checkpoint's files are written side by side, over up to so many streams.
const STREAMS: u64 = 4;

/// The sizes below which cutting gains nothing.
#[derive(Clone, Copy, Debug)]
pub struct Grain {
    /// Of a step of a round.
    pub step_bytes: u64,
    /// Of a file that is cut off so that a round can drop it sooner.
    pub file_bytes: u64,
    /// Of one that is cut off to have a stream of its own.
    pub stream_bytes: u64,
}

impl Grain {
    /// For jobs.
    pub const USUAL: Self = Self {
        step_bytes: 16 << 10,
        file_bytes: 1 << 20,
        stream_bytes: 32 << 20,
    };
    /// For tests, so that small state meets every case.
    pub const FINE: Self = Self {
        step_bytes: 1,
        file_bytes: 16 << 10,
        stream_bytes: 64 << 10,
    };
}

/// One file of a chain.
#[derive(Clone, Debug)]
pub struct Link {
    /// Its size without compression.
    pub bytes: u64,
    /// The slices of which it has every record.
    pub rewritten: Range<u32>,
    /// Whether its checkpoint has written no later file.
    pub is_last: bool,
    /// The first epoch whose changes its checkpoint lacks, or zero if that is not known.
    pub next_epoch: Epoch,
}

/// What a snapshot does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The positions of the files that it keeps.
    pub kept: Range<usize>,
    /// What it writes.
    pub selection: Selection,
    /// For each new file, the key group after its last.
    pub file_ends: Vec<u32>,
}

/// A backend at a barrier.
#[derive(Clone, Copy, Debug)]
pub struct Planner<'a> {
    /// What each key group would take in a full checkpoint, without compression.
    pub group_bytes: &'a [u64],
    /// The first epoch from which on all changes are known.
    pub known_from: Epoch,
    /// See [`Grain`].
    pub grain: Grain,
}

impl Planner<'_> {
    /// For a snapshot that shares no files with others.
    pub fn alone(&self) -> Plan {
        self.plan(0..0, 0, 0..self.slices(), 0, 1)
    }

    /// For an incremental checkpoint that may keep any of these files, which have been next to each
    /// other in a chain. It rewrites the slices that they lack.
    pub fn follow(&self, chain: &[Link]) -> Plan {
        self.build_on(chain).unwrap_or_else(|| {
            let files = STEPS_PER_ROUND.min(self.live_bytes() / self.grain.file_bytes);
            self.plan(0..0, 0, 0..self.slices(), 0, files)
        })
    }

    fn build_on(&self, chain: &[Link]) -> Option<Plan> {
        let chain = &chain[..=chain.iter().rposition(|link| self.can_follow(link))?];
        let (live_bytes, chain_bytes) = (self.live_bytes(), bytes_of(chain));
        let last_rewrite = chain.iter().rposition(|it| !it.rewritten.is_empty())?;
        let cursor = chain[last_rewrite].rewritten.end % self.slices();
        let round_bytes: u64 = (0..cursor).map(|slice| self.slice_bytes(slice)).sum();
        // State that has mostly gone, or has mostly just come, is as well written in full.
        if chain_bytes > 3 * live_bytes + round_bytes || 4 * chain_bytes < live_bytes {
            return None;
        }
        let grown_bytes = live_bytes.saturating_sub(chain_bytes);
        let lacking = self.slices() - self.cover(chain, cursor..cursor).1;
        let change_bytes = self.recent_change_bytes(chain);

        let max_files = LONG_CHAIN_FILES + (2 * live_bytes / Grain::USUAL.stream_bytes) as usize;
        let is_stale = 2 * (chain_bytes + change_bytes) > 3 * live_bytes;
        let end = match chain.len() {
            _ if cursor > 0 || lacking > 0 || is_stale => None,
            len if len < max_files => Some(len),
            _ => self.merge_from(chain, last_rewrite + 1),
        };
        if let Some(end) = end {
            let bytes = change_bytes.max(grown_bytes) + bytes_of(&chain[end..]);
            return Some(self.plan(0..end, chain[end - 1].next_epoch, 0..0, bytes, 1));
        }

        let step_bytes = (live_bytes.div_ceil(STEPS_PER_ROUND))
            .max(2 * change_bytes)
            .max(self.grain.step_bytes);
        let rewritten = cursor..self.advance(cursor, step_bytes).max(cursor + lacking);
        if rewritten.end > self.slices() || rewritten.len() == self.slices() as usize {
            return None;
        }
        let kept = self.cover(chain, rewritten.clone()).0..chain.len();
        let since = chain[chain.len() - 1].next_epoch;
        Some(self.plan(kept, since, rewritten, change_bytes.max(grown_bytes), 1))
    }

    fn can_follow(&self, link: &Link) -> bool {
        link.is_last && link.next_epoch >= self.known_from.max(1)
    }

    /// Goes back from a rewrite through those that lead up to it, until all slices are covered.
    /// Returns the first file that this took, and how many slices it came to.
    fn cover(&self, chain: &[Link], rewritten: Range<u32>) -> (usize, u32) {
        let (mut first, mut covered, mut next) = (chain.len(), rewritten.len(), rewritten.start);
        let links = chain.iter().enumerate().rev();
        for (position, link) in links.filter(|(_, link)| !link.rewritten.is_empty()) {
            if covered >= self.slices() as usize || link.rewritten.end % self.slices() != next {
                break;
            }
            (first, next) = (position, link.rewritten.start);
            covered += link.rewritten.len();
        }
        (first, covered.min(self.slices() as usize) as u32)
    }

    /// The least of the last few checkpoints' changes, so that merges are not taken for the usual.
    fn recent_change_bytes(&self, chain: &[Link]) -> u64 {
        let changes = |files: &[Link]| {
            let slices = files.iter().flat_map(|link| link.rewritten.clone());
            let (count, bytes) = slices.fold((0, 0), |(count, bytes), slice| {
                (count + 1, bytes + self.slice_bytes(slice))
            });
            (count < self.slices()).then(|| bytes_of(files).saturating_sub(bytes))
        };
        let checkpoints = chain.split_inclusive(|link| link.is_last).rev();
        checkpoints.take(4).filter_map(changes).min().unwrap_or(0)
    }

    /// How many files to keep so that the last few are merged, if that is cheap. Merging only files
    /// that are no larger than what follows them rewrites each byte seldom.
    fn merge_from(&self, chain: &[Link], least: usize) -> Option<usize> {
        let max_bytes = 2 * self.live_bytes() / STEPS_PER_ROUND;
        (least..chain.len() - 1).find(|&kept| {
            let later_bytes = bytes_of(&chain[kept + 1..]);
            self.can_follow(&chain[kept - 1])
                && chain[kept].bytes + later_bytes <= max_bytes
                && (chain[kept].bytes <= later_bytes || kept == chain.len() - 2)
        })
    }

    /// The end of the slices from `start` on that have this much, with any empty ones after them.
    fn advance(&self, start: u32, bytes: u64) -> u32 {
        let mut taken = 0;
        let is_beyond = |&slice: &u32| {
            let was_enough = taken >= bytes;
            taken += self.slice_bytes(slice);
            was_enough && self.slice_bytes(slice) > 0
        };
        (start..self.slices())
            .find(is_beyond)
            .unwrap_or(self.slices())
    }

    /// Cuts the key groups into files of about one size. Changes are taken to be spread as the state is.
    fn plan(
        &self,
        kept: Range<usize>,
        since: Epoch,
        rewritten: Range<u32>,
        change_bytes: u64,
        least_files: u64,
    ) -> Plan {
        let changed = change_bytes as f64 / self.live_bytes().max(1) as f64;
        let written = |(group, &bytes): (u32, &u64)| {
            let slices = group * SLICES_PER_GROUP..(group + 1) * SLICES_PER_GROUP;
            let count = slices
                .end
                .min(rewritten.end)
                .saturating_sub(slices.start.max(rewritten.start));
            bytes as f64 * (changed + f64::from(count) / f64::from(SLICES_PER_GROUP))
        };
        let written: Vec<_> = (0..).zip(self.group_bytes).map(written).collect();
        let total: f64 = written.iter().sum();
        let files = (total as u64 / self.grain.stream_bytes)
            .clamp(1, STREAMS)
            .max(least_files);
        let (mut file_ends, mut before, mut last_file) = (Vec::new(), 0.0, None);
        for (group, bytes) in (0..).zip(written).filter(|(_, bytes)| *bytes > 0.0) {
            let file = Some(((before + bytes / 2.0) / total * files as f64) as u64);
            file_ends.extend(last_file.filter(|_| last_file != file).map(|_| group));
            (before, last_file) = (before + bytes, file);
        }
        file_ends.push(self.group_bytes.len() as u32);
        Plan {
            kept,
            selection: Selection { since, rewritten },
            file_ends,
        }
    }

    fn slices(&self) -> u32 {
        self.group_bytes.len() as u32 * SLICES_PER_GROUP
    }

    fn slice_bytes(&self, slice: u32) -> u64 {
        let group = self.group_bytes.get((slice / SLICES_PER_GROUP) as usize);
        group.map_or(0, |bytes| bytes.div_ceil(SLICES_PER_GROUP.into()))
    }

    fn live_bytes(&self) -> u64 {
        self.group_bytes.iter().sum()
    }
}

fn bytes_of(files: &[Link]) -> u64 {
    (files.iter()).fold(0, |bytes, link| bytes.saturating_add(link.bytes))
}
