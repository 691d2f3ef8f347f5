//! Removes records whose TTL has passed, by the timestamps in their bytes.
//!
//! Flink starts each value that has a TTL with the time of its last access, as a big-endian number.

use super::outline::WHOLE;
use super::table::Table;
use super::{Error, PartitionId, batch};

/// What a state's values are, and so where they have their timestamps.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// One object, with its timestamp at the start.
    Value,
    /// A head, or else a byte and then elements, oldest first. Only Java can tell where one ends.
    List,
    /// A head, or else a byte and then a batch whose values are elements.
    Map,
    /// A map's value: a byte that says whether it is null, then its timestamp.
    Element,
}

/// What one step of a sweep did.
#[derive(Debug, PartialEq, Eq)]
pub struct Expired {
    /// Where to go on, or nothing at the end of the partition.
    pub next_extent: Option<usize>,
    /// The records that the caller must see to, as a batch: lists and chunks that begin with an
    /// expired element, expired elements of large maps, and heads.
    pub unsettled: Vec<u8>,
    /// How many entries the partition has left.
    pub entries: u64,
    /// How much it has shrunk.
    pub removed_bytes: u64,
}

/// Sweeps the first extent at or after `from_extent`. A timestamp up to `cutoff_ms` has expired.
/// Unless it `removes`, all records that have something expired are unsettled.
pub(super) fn sweep(
    table: &mut Table,
    id: PartitionId,
    from_extent: usize,
    layout: Layout,
    removes: bool,
    cutoff_ms: i64,
) -> Result<Expired, Error> {
    let is_expired = |stamped: &[u8]| {
        stamped
            .first_chunk()
            .is_some_and(|time| i64::from_be_bytes(*time) <= cutoff_ms)
    };
    // RocksDB's savepoints have nulls in place of expired values.
    let is_live = |element: &[u8]| matches!(element, [0, stamped @ ..] if !is_expired(stamped));
    let bytes_before = table.size(id).bytes;
    let found = table.peek(id, from_extent)?;
    let records = found
        .iter()
        .flat_map(|(_, records)| batch::records(records));
    let mut unsettled = Vec::new();
    for (key, value) in records {
        let is_unsettled = match (layout, value) {
            (Layout::Value, _) if removes && is_expired(value) => {
                table.remove(id, key)?;
                false
            }
            (Layout::Value, _) => is_expired(value),
            (Layout::Map, [WHOLE, elements @ ..]) => {
                let all_live = batch::records(elements).all(|(_, element)| is_live(element));
                if removes && !all_live {
                    shorten_map(table, id, key, elements, is_live)?;
                }
                !removes && !all_live
            }
            (Layout::List, [WHOLE, elements @ ..]) => is_expired(elements),
            (Layout::List | Layout::Map, _) => true,
            (Layout::Element, _) => !is_live(value),
        };
        if is_unsettled {
            batch::push(&mut unsettled, key, value);
        }
    }
    Ok(Expired {
        next_extent: found.map(|(extent, _)| extent + 1),
        unsettled,
        entries: table.entries(id),
        removed_bytes: bytes_before - table.size(id).bytes,
    })
}

fn shorten_map(
    table: &mut Table,
    id: PartitionId,
    key: &[u8],
    elements: &[u8],
    is_live: impl Fn(&[u8]) -> bool,
) -> Result<(), Error> {
    let mut map = vec![WHOLE];
    for (map_key, element) in batch::records(elements).filter(|(_, element)| is_live(element)) {
        batch::push(&mut map, map_key, element);
    }
    if map == [WHOLE] {
        return table.remove(id, key);
    }
    table.put(id, key, &map, None)
}
