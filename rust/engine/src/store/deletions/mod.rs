//! The log of deleted keys, which an incremental checkpoint cannot learn from live entries.

mod reader;
mod run;

use std::collections::HashMap;
use std::sync::Arc;

use spillway_memory::{Pool, Share, SpillSpace};

pub(super) use self::reader::Deletions;
use self::run::Run;
use super::{Epoch, Error, PartitionId, SlotMemory, batch};

/// The heap that gathered keys may take before they are sealed as a run: a 32nd of the budget,
/// within these bounds.
const MIN_OPEN_BYTES: usize = 32 << 10;
const MAX_OPEN_BYTES: usize = 2 << 20;
/// About what the Rust heap gives to each run, and to each partition in a map.
const RUN_HEAP_BYTES: usize = 2 * size_of::<(Epoch, Run)>();
const PARTITION_HEAP_BYTES: usize = 80;

/// It is only an aid: when it cannot be kept it is dropped, and the next checkpoint is a full one.
pub(super) struct DeletionLog {
    memory: Arc<SlotMemory>,
    files: Arc<SpillSpace>,
    /// It has all deletions of this epoch and later ones, and takes none before.
    complete_from: Epoch,
    open: HashMap<PartitionId, Vec<u8>, foldhash::fast::RandomState>,
    open_bytes: usize,
    open_heap: Share,
    seal_at_bytes: usize,
    runs: Vec<(Epoch, Run)>,
    run_bytes: usize,
    run_heap: Share,
    resident: Share,
}

impl DeletionLog {
    /// A log that is off until [`Self::restart`].
    pub fn new(memory: &Arc<SlotMemory>, files: &Arc<SpillSpace>) -> Self {
        let pool = memory.pool();
        Self {
            memory: Arc::clone(memory),
            files: Arc::clone(files),
            complete_from: Epoch::MAX,
            open: HashMap::default(),
            open_bytes: 0,
            open_heap: pool.charge(),
            seal_at_bytes: (pool.budget_bytes() / 32).clamp(MIN_OPEN_BYTES, MAX_OPEN_BYTES),
            runs: Vec::new(),
            run_bytes: 0,
            run_heap: pool.charge(),
            resident: memory.record_share(),
        }
    }

    pub fn complete_from(&self) -> Epoch {
        self.complete_from
    }

    pub fn bytes(&self) -> usize {
        self.open_bytes + self.run_bytes
    }

    /// The runs in the pool.
    pub fn resident_bytes(&self) -> usize {
        self.resident.bytes()
    }

    pub fn heap_bytes(&self) -> usize {
        self.open_heap.bytes() + self.run_heap.bytes()
    }

    /// Forgets everything, and takes the deletions of `epoch` and later ones.
    pub fn restart(&mut self, epoch: Epoch) {
        *self = Self::new(&self.memory, &self.files);
        self.complete_from = epoch;
    }

    #[inline]
    pub fn add(&mut self, id: PartitionId, key: &[u8], now: Epoch) {
        if now >= self.complete_from {
            let keys = self.open.entry(id).or_insert_with(|| {
                self.open_heap.add(PARTITION_HEAP_BYTES);
                Vec::new()
            });
            let capacity = keys.capacity();
            batch::push(keys, key, &[]);
            self.open_heap.change(capacity, keys.capacity());
            self.open_bytes += key.len() + 2;
            if self.open_heap.bytes() > self.seal_at_bytes {
                self.seal(now);
            }
        }
    }

    /// Makes a run of what has been gathered. No epoch may end without this.
    pub fn seal(&mut self, now: Epoch) {
        if self.open.is_empty() {
            return;
        }
        let mut bytes = Vec::with_capacity(std::mem::take(&mut self.open_bytes) + 4096);
        for (id, keys) in std::mem::take(&mut self.open) {
            batch::push(&mut bytes, &id.to_bits().to_le_bytes(), &keys);
        }
        self.open_heap.set(0);
        let run = if self.has_room_for(bytes.len()) {
            Run::in_memory(&bytes, self.memory.pool())
        } else {
            Run::in_file(&bytes, &self.files)
        };
        match run {
            Ok(run) => {
                self.account(None, Some(&run));
                self.runs.push((now, run));
            }
            Err(error) => {
                log::warn!("The next checkpoint will be a full one: {error}");
                self.restart(now + 1);
            }
        }
    }

    /// Moves one run to a file. False if none is in memory.
    ///
    /// A neighbour may call this between the choice of a checkpoint's epoch and its view, so a
    /// failure must not drop the log.
    pub fn move_to_file(&mut self) -> Result<bool, Error> {
        if self.resident.bytes() == 0 {
            return Ok(false);
        }
        let found = self.runs.iter().position(|(_, run)| run.memory_bytes() > 0);
        let position = found.expect("the counts have a run in memory");
        let run = &self.runs[position].1;
        let filed = Run::in_file(&run.read(0..run.len())?, &self.files)?;
        self.replace(position, filed);
        Ok(true)
    }

    /// Brings one run back to memory if there is room to spare, and tells whether it did.
    pub fn load(&mut self) -> Result<bool, Error> {
        let fits = |run: &Run| run.memory_bytes() == 0 && self.has_room_for(run.len());
        let Some(position) = self.runs.iter().position(|(_, run)| fits(run)) else {
            return Ok(false);
        };
        let run = &self.runs[position].1;
        let loaded = Run::in_memory(&run.read(0..run.len())?, self.memory.pool())?;
        self.replace(position, loaded);
        Ok(true)
    }

    pub fn forget_before(&mut self, epoch: Epoch) {
        self.complete_from = self.complete_from.max(epoch);
        let old = self
            .runs
            .partition_point(|(sealed_in, _)| *sealed_in < epoch);
        let kept = self.runs.split_off(old);
        for (_, run) in std::mem::replace(&mut self.runs, kept) {
            self.account(Some(&run), None);
        }
    }

    /// The sealed deletions of `epoch` and later ones.
    pub fn since(&self, epoch: Epoch) -> Deletions {
        assert!(epoch >= self.complete_from, "the log lacks deletions");
        let runs = self
            .runs
            .iter()
            .filter(|(sealed_in, _)| *sealed_in >= epoch);
        let runs = runs.cloned().collect();
        Deletions::new(runs, self.memory.pool().charge())
    }

    /// A view keeps the runs that it has in memory there, so only a small log may stay.
    fn has_room_for(&self, len: usize) -> bool {
        let bytes = len.next_power_of_two();
        bytes <= Pool::MAX_BLOCK_BYTES
            && self.resident.bytes() + bytes <= self.memory.pool().budget_bytes() / 4
            && self.memory.has_room_for(bytes)
    }

    fn replace(&mut self, position: usize, new: Run) {
        let old = std::mem::replace(&mut self.runs[position].1, new.clone());
        self.account(Some(&old), Some(&new));
    }

    fn account(&mut self, old: Option<&Run>, new: Option<&Run>) {
        let both = |size: fn(&Run) -> usize| (old.map_or(0, size), new.map_or(0, size));
        let (len, memory, heap) = (
            both(Run::len),
            both(Run::memory_bytes),
            both(|run| RUN_HEAP_BYTES + run.heap_bytes()),
        );
        self.run_bytes = self.run_bytes + len.1 - len.0;
        self.resident.change(memory.0, memory.1);
        self.run_heap.change(heap.0, heap.1);
    }
}
