//! Collections that are too large to be one object on the heap. They are not offered for loading
//! until they have shrunk, or the limit has risen.

use super::root::Root;
use super::{CollectionKind, Collections, Head, INLINE, NUMBER_BYTES, Outcome, number_of_part};
use crate::store::{Error, PartitionId, Size, Store, batch};

/// A collection's size is worked out from its count of parts and this many of them.
const SAMPLED_PARTS: usize = 64;

pub(super) struct Oversize {
    /// About what its parts take.
    pub size: Size,
    /// Below this it may fit again.
    least_bytes: u64,
    /// The heap that each of its bytes takes.
    heap_ratio: f64,
    /// The heap that it was found not to fit in.
    limit_bytes: u64,
}

impl Store {
    /// Says that a collection does not fit the heap, whereas `fitting_bytes` of it would, and
    /// would take `fitting_heap_bytes`. It is split if it was inline.
    pub fn mark_oversize(
        &self,
        id: PartitionId,
        key: &[u8],
        fitting_bytes: u64,
        fitting_heap_bytes: u64,
    ) -> Result<Outcome, Error> {
        self.change_collections(id, |it| {
            let kind = it.table.collection_kind(id.state);
            let root = it.root(key, |root| match root {
                Root::Inline(elements) => Err([&[INLINE], elements].concat()),
                Root::Split(head) => Ok(head),
            })?;
            let head = match root {
                None => return Ok(()),
                Some(Ok(head)) => head,
                Some(Err(inline)) if kind == Some(CollectionKind::Maps) => {
                    it.split_map(key, &inline[1..])?
                }
                Some(Err(inline)) => {
                    let head = it.split_list(&inline)?;
                    it.put_head(key, head).map(|()| head)?
                }
            };
            let size = match kind {
                Some(CollectionKind::Maps) => it.estimate_map(head)?,
                _ => it.estimate_list(head)?,
            };
            let least_bytes = fitting_bytes.min(size.bytes) / 2;
            let heap_ratio = fitting_heap_bytes as f64 / fitting_bytes.max(1) as f64;
            let oversize = Oversize {
                size,
                least_bytes,
                heap_ratio,
                limit_bytes: fitting_heap_bytes,
            };
            it.catalog.oversize.insert((id, head.number), oversize);
            it.outcome.is_oversize = true;
            Ok(())
        })
    }

    /// Says that a map may now take this much heap. Those that fit with room to spare, and were
    /// turned away from far less, are offered for loading again.
    pub fn allow_maps_of(&self, heap_bytes: u64) -> Result<(), Error> {
        self.with_table(|table| {
            let mut oversize = std::mem::take(&mut table.catalog().oversize);
            oversize.retain(|(id, _), it| {
                let wanted_bytes = it
                    .limit_bytes
                    .max((it.size.bytes as f64 * it.heap_ratio) as u64);
                table.collection_kind(id.state) != Some(CollectionKind::Maps)
                    || 2 * wanted_bytes > heap_bytes
            });
            table.catalog().oversize = oversize;
            Ok(())
        })
    }

    /// The keys of some collections that may fit the heap, as a batch. Empty if there are none.
    pub fn loadable_collections(&self, id: PartitionId) -> Result<Vec<u8>, Error> {
        self.with_table(|table| {
            let (mut keys, mut from_extent) = (Vec::new(), 0);
            while keys.is_empty()
                && let Some((extent, roots)) = table.peek(id, from_extent)?
            {
                let oversize = &table.catalog().oversize;
                for (key, root) in batch::records(&roots) {
                    if Head::of(root).is_none_or(|it| !oversize.contains_key(&(id, it.number))) {
                        batch::push(&mut keys, key, &[]);
                    }
                }
                from_extent = extent + 1;
            }
            Ok(keys)
        })
    }
}

impl Collections<'_> {
    /// Follows a change to the part whose key is in the catalog, and returns the partition's size.
    #[inline]
    pub(super) fn note_resized(&mut self, before: Size) -> Size {
        let after = self.table.size(self.parts());
        if after != before
            && let Some(name) = number_of_part(&self.catalog.key).map(|it| (self.roots, it))
            && let Some(it) = self.catalog.oversize.get_mut(&name)
        {
            it.size.entries = (it.size.entries + after.entries).saturating_sub(before.entries);
            it.size.bytes = (it.size.bytes + after.bytes).saturating_sub(before.bytes);
            if it.size.bytes < it.least_bytes {
                self.catalog.oversize.remove(&name);
            }
        }
        after
    }

    fn estimate_list(&mut self, head: Head) -> Result<Size, Error> {
        let entries = head.end_chunk.saturating_sub(head.first_chunk);
        let step = entries.div_ceil(SAMPLED_PARTS as u64).max(1);
        let mut bytes = 0_u64;
        for chunk in (head.first_chunk..head.end_chunk).step_by(step as usize) {
            let len = self
                .chunk(head, chunk)?
                .map_or(0, |it| it.len() + 2 * NUMBER_BYTES);
            bytes = bytes.saturating_add(step.saturating_mul(len as u64));
        }
        Ok(self.at_most_all(Size { entries, bytes }))
    }

    /// Counting would need the directory. Until there is one, the map is taken to be all that the
    /// partition has besides other oversize ones, which errs towards not loading.
    fn estimate_map(&mut self, head: Head) -> Result<Size, Error> {
        let all = self.table.size(self.parts());
        let mut entries = all.entries;
        if self.catalog.listed.contains(&self.roots) {
            entries = 0;
            self.scan_directory(&head.number.to_be_bytes(), NUMBER_BYTES, |_| {
                entries += 1;
                true
            })?;
        } else {
            let others = self.catalog.oversize().filter(|(id, _)| *id == self.roots);
            entries = entries.saturating_sub(others.map(|(_, size)| size.entries).sum());
        }
        let bytes = entries * (all.bytes / all.entries.max(1));
        Ok(Size { entries, bytes })
    }

    fn at_most_all(&mut self, size: Size) -> Size {
        let all = self.table.size(self.parts());
        Size {
            entries: size.entries.min(all.entries),
            bytes: size.bytes.min(all.bytes),
        }
    }
}
