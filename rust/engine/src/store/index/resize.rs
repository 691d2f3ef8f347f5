//! How an index grows and shrinks.
//!
//! A segment doubles until it has its full size, and splits after that, so no step moves more than
//! two segments. The tag has all the bits that this needs: no step reads a record. Each step is
//! done in memory, and what came from a file returns to one unless there is room for it.

use super::Index;
use super::segment::{Body, Footprint, Segment};
use super::slots::{MAX_SLOTS, MIN_SLOTS, Slots, TAG_BITS, Tag};
use crate::store::Error;
use crate::store::space::{Space, heap_bytes, reserve_one};

const MAX_DEPTH: u32 = TAG_BITS - MAX_SLOTS.ilog2();

impl Index {
    /// Takes everything off the accounts.
    pub fn clear(self, space: &mut Space) {
        space.bookkeeping.subtract(self.heap_bytes());
        for (_, segment) in self.segments {
            Footprint::account(space, segment.footprint(), Footprint::default());
        }
    }

    #[cold]
    pub(super) fn grow(&mut self, tag: Tag, space: &mut Space) -> Result<(), Error> {
        if self.directory.is_empty() {
            let first = Slots::new(MIN_SLOTS, &space.pool)?;
            self.set_directory(vec![0], space);
            self.install(tag, first, 0, space);
            return Ok(());
        }
        let old = self.segment_of(tag);
        let (slots, depth) = (self.segments[old].slots(), self.segments[old].depth);
        if slots < MAX_SLOTS {
            return self.rebuild(tag, &[old], 2 * slots, depth, space);
        }
        if depth == MAX_DEPTH {
            return Err(Error::PartitionFull);
        }
        let was_filed = self.load_all(&[old], space)?;
        let mut halves = [
            Slots::new(slots, &space.pool)?,
            Slots::new(slots, &space.pool)?,
        ];
        if depth == self.depth {
            let doubled = (0..2 * self.directory.len()).map(|at| self.directory[at / 2]);
            self.set_directory(doubled.collect(), space);
        }
        let bit = 1 << (u64::BITS - 1 - depth);
        for word in self.take(old, space).words() {
            halves[usize::from(word & bit != 0)].insert(word);
        }
        let [low, high] = halves;
        let new = [
            self.install(Tag(tag.0 & !bit), low, depth + 1, space),
            self.install(Tag(tag.0 | bit), high, depth + 1, space),
        ];
        self.settle(&new, was_filed, space)
    }

    /// Joins a nearly empty segment with its sibling, or else halves it.
    #[cold]
    pub(super) fn shrink(&mut self, tag: Tag, space: &mut Space) -> Result<(), Error> {
        let old = self.segment_of(tag);
        let depth = self.segments[old].depth;
        if depth > 0 {
            let sibling = self.segment_of(Tag(tag.0 ^ (1 << (u64::BITS - depth))));
            let joint_len = self.segments[old].len() + self.segments[sibling].len();
            if self.segments[sibling].depth == depth && joint_len <= MAX_SLOTS / 2 {
                let slots = (2 * joint_len).next_power_of_two().max(MIN_SLOTS);
                return self.rebuild(tag, &[old, sibling], slots, depth - 1, space);
            }
        }
        match self.segments[old].slots() {
            MIN_SLOTS => Ok(()),
            slots => self.rebuild(tag, &[old], slots / 2, depth, space),
        }
    }

    /// Replaces the `old` segments with one of the given size and depth.
    fn rebuild(
        &mut self,
        tag: Tag,
        old: &[usize],
        slots: usize,
        depth: u32,
        space: &mut Space,
    ) -> Result<(), Error> {
        let was_filed = self.load_all(old, space)?;
        let mut new = Slots::new(slots, &space.pool)?;
        for &segment in old {
            let words = self.take(segment, space);
            words.words().for_each(|word| new.insert(word));
        }
        let new = self.install(tag, new, depth, space);
        self.settle(&[new], was_filed, space)
    }

    /// True if any was in a file.
    fn load_all(&mut self, segments: &[usize], space: &mut Space) -> Result<bool, Error> {
        let mut any = false;
        for &id in segments {
            any |= self.segments[id].resident().is_none();
            self.load(id, space)?;
        }
        Ok(any)
    }

    fn settle(&mut self, new: &[usize], was_filed: bool, space: &mut Space) -> Result<(), Error> {
        if was_filed && !space.memory.has_room_for_segment() {
            for &id in new {
                self.move_to_file(id, space)?;
            }
        }
        Ok(())
    }

    fn take(&mut self, segment: usize, space: &mut Space) -> Slots {
        let segment = self.segments.remove(segment);
        Footprint::account(space, segment.footprint(), Footprint::default());
        match segment.body {
            Body::Resident(slots) => slots,
            Body::Filed(_) => unreachable!("the segment has been loaded"),
        }
    }

    /// Makes `slots` the home of all tags that start as `tag` does, to the given depth.
    fn install(&mut self, tag: Tag, slots: Slots, depth: u32, space: &mut Space) -> usize {
        let span_bits = self.depth - depth;
        let start = tag.prefix(depth) << span_bits;
        let (body, before) = (Body::Resident(slots), self.heap_bytes());
        let segment = Segment { body, depth };
        Footprint::account(space, Footprint::default(), segment.footprint());
        reserve_one(&mut self.segments);
        let id = self.segments.insert(segment);
        self.directory[start..start + (1 << span_bits)].fill(id as u32);
        space.bookkeeping.change(before, self.heap_bytes());
        id
    }

    fn set_directory(&mut self, directory: Vec<u32>, space: &mut Space) {
        let before = self.heap_bytes();
        self.depth = directory.len().ilog2();
        self.directory = directory;
        space.bookkeeping.change(before, self.heap_bytes());
    }

    fn heap_bytes(&self) -> usize {
        heap_bytes(self.directory.capacity() * size_of::<u32>())
            + heap_bytes(self.segments.capacity() * size_of::<Segment>())
    }
}
