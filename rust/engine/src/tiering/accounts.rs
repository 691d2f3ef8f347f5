//! Heap bytes, spilled bytes and access rate for each state and timer queue.
//!
//! Keys are hashed to key groups, so none of those is much colder than another. A plan therefore names
//! states, and each takes its key groups in turn.

use std::collections::BTreeMap;

use crate::store::Size;

/// What Java has counted for one state.
#[derive(Clone, Copy, Debug)]
pub struct HeapAccount {
    /// Its number.
    pub state: u16,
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
pub(super) struct Accounts(BTreeMap<u16, Account>);

impl Accounts {
    /// Replaces the sizes, and folds the new accesses into the rates.
    pub fn update(&mut self, heap: &[HeapAccount], spilled: &[(u16, Size)]) {
        let earlier = std::mem::take(&mut self.0);
        for counted in heap {
            let earlier_rate = earlier.get(&counted.state).map_or(0.0, |it| it.access_rate);
            let account = self.0.entry(counted.state).or_default();
            account.heap_bytes = counted.heap_bytes;
            account.access_rate = (earlier_rate + counted.accesses as f64) / 2.0;
        }
        for (state, size) in spilled {
            self.0.entry(*state).or_default().spilled_bytes = size.bytes;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (u16, Account)> + Clone {
        self.0.iter().map(|(state, account)| (*state, *account))
    }
}
