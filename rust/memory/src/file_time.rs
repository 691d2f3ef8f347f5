//! The time that each thread has spent on spill files, for the metrics.
//!
//! Reads through the mapping are left out. They are used only while the files are in the page cache.

use std::cell::Cell;
use std::time::Instant;

/// A read from the page cache takes a few microseconds, and one from the fastest disks ten or more.
const CACHED_READ_NANOS: u64 = 8_000;
/// What copying from the page cache adds to that, at a gigabyte a second.
const CACHED_NANOS_PER_BYTE: u64 = 1;
/// More reads ahead than this are not in flight, so the others were needless.
const MAX_READS_AHEAD: u32 = 512;

thread_local! {
    // These have no destructors, which would keep the library from being unloaded.
    static SPENT: Cell<FileTime> = const { Cell::new(FileTime::NONE) };
    /// The reads that were counted when they were started, and are yet to be used.
    static AHEAD: Cell<u32> = const { Cell::new(0) };
}

/// One thread's totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileTime {
    /// Writes to the page cache, and reads from it.
    pub cached_nanos: u64,
    /// Reads that had to go to the disk.
    pub uncached_read_nanos: u64,
    /// How many of those there were.
    pub uncached_reads: u64,
    /// Waits for the disk to take what had been written before.
    pub write_back_nanos: u64,
}

impl FileTime {
    const NONE: Self = Self {
        cached_nanos: 0,
        uncached_read_nanos: 0,
        uncached_reads: 0,
        write_back_nanos: 0,
    };

    /// The totals of the thread that asks.
    pub fn of_this_thread() -> Self {
        SPENT.get()
    }

    pub(crate) fn read<T>(len: usize, read: impl FnOnce() -> T) -> T {
        let is_counted = AHEAD.replace(AHEAD.get().saturating_sub(1)) > 0;
        timed(read, |spent, nanos| {
            if nanos > CACHED_READ_NANOS + CACHED_NANOS_PER_BYTE * len as u64 {
                spent.uncached_read_nanos += nanos;
                spent.uncached_reads += u64::from(!is_counted);
            } else {
                spent.cached_nanos += nanos;
            }
        })
    }

    pub(crate) fn read_ahead<T>(start: impl FnOnce() -> T) -> T {
        AHEAD.set(MAX_READS_AHEAD.min(AHEAD.get() + 1));
        timed(start, |spent, nanos| {
            spent.uncached_read_nanos += nanos;
            spent.uncached_reads += 1;
        })
    }

    pub(crate) fn write<T>(write: impl FnOnce() -> T) -> T {
        timed(write, |spent, nanos| spent.cached_nanos += nanos)
    }

    pub(crate) fn write_back(wait: impl FnOnce()) {
        timed(wait, |spent, nanos| spent.write_back_nanos += nanos);
    }
}

fn timed<T>(work: impl FnOnce() -> T, add: impl FnOnce(&mut FileTime, u64)) -> T {
    let start = Instant::now();
    let result = work();
    let mut spent = SPENT.get();
    add(&mut spent, start.elapsed().as_nanos() as u64);
    SPENT.set(spent);
    result
}

#[cfg(test)]
mod tests {
    use std::thread::sleep;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_read_that_was_started_ahead_counts_once() {
        let slow_read = || FileTime::read(1, || sleep(Duration::from_millis(1)));
        let before = FileTime::of_this_thread().uncached_reads;
        FileTime::read_ahead(|| ());
        slow_read();
        assert_eq!(FileTime::of_this_thread().uncached_reads - before, 1);
        slow_read();
        assert_eq!(FileTime::of_this_thread().uncached_reads - before, 2);
    }
}
