//! Removes records whose TTL has passed, by the timestamps in their bytes.
//!
//! Flink starts each value that has a TTL with the time of its last access, as a big-endian number.

use super::table::Table;
use super::{Error, PartitionId, batch};

/// Where a state's values have their timestamps.
#[derive(Clone, Copy, Debug)]
pub enum Stamps {
    /// At the start.
    Value,
    /// At the start of each element, oldest first. Only Java can tell where an element ends.
    List,
    /// In a batch of map entries, after each value's null flag.
    Map,
}

/// What one step of a sweep did.
#[derive(Debug, PartialEq, Eq)]
pub struct Expired {
    /// Where to go on, or nothing at the end of the partition.
    pub next_extent: Option<usize>,
    /// The lists that begin with an expired element, as a batch, for the caller to shorten.
    pub lists: Vec<u8>,
    /// How many entries the partition has left.
    pub entries: u64,
}

/// Sweeps the first extent at or after `from_extent`. A timestamp up to `cutoff_ms` has expired.
pub(super) fn sweep(
    table: &mut Table,
    id: PartitionId,
    from_extent: usize,
    stamps: Stamps,
    cutoff_ms: i64,
) -> Result<Expired, Error> {
    let is_expired = |stamped: &[u8]| {
        stamped
            .first_chunk()
            .is_some_and(|stamp| i64::from_be_bytes(*stamp) <= cutoff_ms)
    };
    let found = table.peek(id, from_extent)?;
    let records = found
        .iter()
        .flat_map(|(_, records)| batch::records(records));
    let mut lists = Vec::new();
    for (key, value) in records {
        match stamps {
            Stamps::Value if is_expired(value) => drop(table.remove(id, key)?),
            Stamps::List if is_expired(value) => batch::push(&mut lists, key, value),
            Stamps::Value | Stamps::List => {}
            Stamps::Map => {
                // RocksDB's savepoints have nulls in place of expired values.
                let is_live = |(_, flagged): &(&[u8], &[u8])| matches!(flagged, [0, stamped @ ..] if !is_expired(stamped));
                if batch::records(value).all(|entry| is_live(&entry)) {
                    continue;
                }
                let mut live = Vec::new();
                batch::records(value)
                    .filter(is_live)
                    .for_each(|(key, value)| batch::push(&mut live, key, value));
                if live.is_empty() {
                    table.remove(id, key)?;
                } else {
                    table.put(id, key, &live)?;
                }
            }
        }
    }
    Ok(Expired {
        next_extent: found.map(|(extent, _)| extent + 1),
        lists,
        entries: table.entries(id),
    })
}
