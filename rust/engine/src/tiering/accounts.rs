//! Heap bytes, spilled bytes and access rate for each state and key group.

use std::collections::BTreeMap;

use crate::store::{PartitionId, Size};

/// What Java has counted for one partition.
#[derive(Clone, Copy, Debug)]
pub struct HeapAccount {
    /// The state and key group.
    pub id: PartitionId,
    /// The estimated size of its hot entries.
    pub heap_bytes: u64,
    /// Accesses to either tier since the last plan.
    pub accesses: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Account {
    pub heap_bytes: u64,
    pub spilled_bytes: u64,
    /// Accesses per plan, with each earlier plan counting half as much as the next.
    pub access_rate: f64,
}

#[derive(Default)]
pub(super) struct Accounts(BTreeMap<PartitionId, Account>);

impl Accounts {
    /// Replaces the sizes, and folds the new accesses into the rates.
    pub fn update(&mut self, heap: &[HeapAccount], spilled: &[(PartitionId, Size)]) {
        let earlier = std::mem::take(&mut self.0);
        for counted in heap {
            let earlier_rate = earlier.get(&counted.id).map_or(0.0, |it| it.access_rate);
            let account = self.0.entry(counted.id).or_default();
            account.heap_bytes = counted.heap_bytes;
            account.access_rate = (earlier_rate + counted.accesses as f64) / 2.0;
        }
        for (id, size) in spilled {
            self.0.entry(*id).or_default().spilled_bytes = size.bytes;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (PartitionId, Account)> + Clone {
        self.0.iter().map(|(id, account)| (*id, *account))
    }
}
