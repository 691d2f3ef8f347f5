//! The part of a [prefetch](crate::store::prefetch) that goes from a root to its parts.

use super::lists::chunk_key;
use super::{CollectionKind, Collections, Head};
use crate::store::partition::LOOKAHEAD;
use crate::store::prefetch::{Need, Patience};
use crate::store::{Error, PartitionId, Store};

impl Store {
    pub(in crate::store) fn prefetch_parts(
        &self,
        id: PartitionId,
        key: &[u8],
        need: Need<'_>,
        patience: Patience,
    ) -> Result<bool, Error> {
        let mut is_ready = true;
        self.with_collections(id, |it| {
            (it.prefetch_parts(key, need, patience)).map(|answer| is_ready = answer)
        })?;
        Ok(is_ready)
    }
}

impl Collections<'_> {
    fn prefetch_parts(
        &mut self,
        key: &[u8],
        need: Need<'_>,
        mut patience: Patience,
    ) -> Result<bool, Error> {
        let Some(kind) = self.table.collection_kind(self.roots.state) else {
            return Ok(true);
        };
        let Some(head) = self.table.glance(self.roots, key, Head::of)?.flatten() else {
            return Ok(true);
        };
        let number = head.number.to_be_bytes();
        let mut keys = Vec::new();
        match (need, kind) {
            (Need::Element(map_key), _) => keys.push([&number, map_key].concat()),
            (_, CollectionKind::Lists) => {
                let chunks = (head.first_chunk..head.end_chunk).take(LOOKAHEAD);
                keys.extend(chunks.map(|chunk| chunk_key(head, chunk).to_vec()));
            }
            (_, CollectionKind::Maps) => {
                let take = |key: &[u8]| {
                    keys.extend(key.starts_with(&number).then(|| key.to_vec()));
                    key.starts_with(&number) && keys.len() < LOOKAHEAD
                };
                match self.directory().prefetch(&number, patience, take)? {
                    Some(left) => patience = left,
                    None => return Ok(false),
                }
            }
        }
        let mut is_ready = true;
        for key in keys {
            is_ready &= self.table.prefetch(self.parts(), &key, patience)?.is_some();
        }
        Ok(is_ready)
    }
}
