//! A first-in, first-out queue whose members can leave from the middle.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

/// About what a member of eight bytes takes, in nodes that are half full.
pub(super) const MEMBER_BYTES: usize = 36;

/// A member's place in a [`Queue`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(NonZeroU64);

pub(super) struct Queue<T> {
    members: BTreeMap<Ticket, T>,
    next: NonZeroU64,
}

impl<T: Copy> Queue<T> {
    pub fn new() -> Self {
        Self {
            members: BTreeMap::new(),
            next: NonZeroU64::MIN,
        }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn front(&self) -> Option<T> {
        self.members.first_key_value().map(|(_, member)| *member)
    }

    /// The member that has so many before it.
    pub fn nth(&self, position: usize) -> Option<T> {
        self.members.values().nth(position).copied()
    }

    /// Puts `member` at the back, giving up the place that `ticket` held.
    pub fn send_to_back(&mut self, ticket: &mut Option<Ticket>, member: T) {
        self.leave(ticket);
        *ticket = Some(Ticket(self.next));
        self.members.insert(Ticket(self.next), member);
        self.next = self.next.saturating_add(1);
    }

    pub fn leave(&mut self, ticket: &mut Option<Ticket>) {
        if let Some(ticket) = ticket.take() {
            self.members.remove(&ticket);
        }
    }
}
