//! The calls that read and change entries.

use std::rc::Rc;

use spillway_engine::store::{Need, PartitionId, Stamp, SweepPosition, batch};

use super::{DIRECTORY, GROUPS, Input, Key, Refused, Run, SECRET, TIMERS, VALUES};

/// A value starts with a time, as one with a TTL does.
fn value(input: &mut Input<'_>) -> Rc<[u8]> {
    let len = match input.below(256) {
        255 => 10 * input.below(60_000),
        230.. => input.below(3000),
        150.. => input.below(40),
        _ => 0,
    };
    let time = input.below(100) as i64;
    [&time.to_be_bytes()[..], &vec![time as u8; len]]
        .concat()
        .into()
}

fn key_in(state: u16, number: usize) -> Key {
    let group = number as u16 % GROUPS;
    let repeats = if number % 61 == 60 { 50 } else { 1 };
    let key = format!("{SECRET}{number}").repeat(repeats);
    (PartitionId { state, group }, key.into_bytes())
}

impl Run {
    fn key(&self, input: &mut Input<'_>) -> Key {
        key_in(VALUES, input.below(self.keys))
    }

    pub(super) fn get(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        let key = self.key(input);
        assert!(self.read(&key)?.as_ref() == self.entries.get(&key));
        Ok(())
    }

    pub(super) fn prefetch(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        let ((id, key), round) = (self.key(input), input.below(3) as u32);
        let is_ready = self.attempt(|store| store.prefetch(id, &key, Need::Entry, round))?;
        assert!(
            is_ready != Some(false) || round < 2,
            "a value is two reads away"
        );
        Ok(())
    }

    pub(super) fn put(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        self.set(self.key(input), Some(value(input)))
    }

    pub(super) fn remove(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        self.set(self.key(input), None)
    }

    /// Sets or removes the value of the key with the given number.
    pub fn set_numbered(&mut self, number: usize, value: Option<Rc<[u8]>>) -> Result<(), Refused> {
        self.set(key_in(VALUES, number), value)
    }

    fn set(&mut self, key: Key, new: Option<Rc<[u8]>>) -> Result<(), Refused> {
        let done = self.attempt(|store| match &new {
            Some(value) => store.put(key.0, &key.1, value, None),
            None => store.remove(key.0, &key.1).map(drop),
        })?;
        self.settle(key, new, done.is_some())
    }

    /// Brings the model up to date. The store says whether a failed write was applied.
    fn settle(&mut self, key: Key, mut new: Option<Rc<[u8]>>, done: bool) -> Result<(), Refused> {
        if !done {
            let now = self.read(&key)?;
            assert!(now == new || now.as_ref() == self.entries.get(&key));
            new = now;
        }
        match new {
            Some(value) => self.entries.insert(key, value),
            None => self.entries.remove(&key),
        };
        Ok(())
    }

    /// The entry goes to the heap, and returns unchanged or is deleted there.
    pub(super) fn take(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        let (key, returns) = (self.key(input), input.below(2) == 0);
        let old = self.entries.get(&key).cloned();
        let Some((stamp, _)) = self.attempt(|store| store.take(key.0, &key.1))? else {
            assert!(
                self.read(&key)? == old,
                "a failed take must leave the entry"
            );
            return Ok(());
        };
        assert_eq!(stamp.is_some(), old.is_some());
        let (Some(stamp), Some(value)) = (stamp, self.entries.remove(&key)) else {
            return Ok(());
        };
        if returns {
            let done = self.attempt(|store| store.put(key.0, &key.1, &value, Some(stamp)))?;
            self.settle(key.clone(), old, done.is_some())?;
        }
        if !self.entries.contains_key(&key) {
            self.insist(|store| store.note_deletion(key.0, &key.1, stamp))?;
        }
        Ok(())
    }

    pub(super) fn write_all(
        &mut self,
        input: &mut Input<'_>,
        removes: bool,
    ) -> Result<(), Refused> {
        let (first, count) = (input.below(self.keys), input.below(self.keys / 6 + 1));
        let numbers = (0..count).map(|n| first + n * usize::from(GROUPS));
        let keys: Vec<_> = numbers.map(|number| key_in(VALUES, number)).collect();
        let (id, mut records) = (key_in(VALUES, first).0, Vec::new());
        let value: Rc<[u8]> = (input.below(100) as i64).to_be_bytes().into();
        keys.iter()
            .for_each(|(_, key)| batch::push(&mut records, key, &value));
        self.insist(|store| match removes {
            true => store.remove_all(id, &records),
            false => store.put_all(id, &records),
        })?;
        let new = (!removes).then_some(value);
        keys.into_iter()
            .try_for_each(|key| self.settle(key, new.clone(), true))
    }

    pub(super) fn expire(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        let (id, cutoff_ms) = (self.key(input).0, input.below(50) as i64);
        let (mut next_extent, mut done) = (Some(SweepPosition::default()), true);
        while let Some(from) = next_extent {
            let step = self.attempt(|store| store.expire(id, from, cutoff_ms))?;
            done = step.is_some();
            next_extent = step.and_then(|step| step.next);
        }
        let expired = self.entries.iter().filter(|((home, _), value)| {
            *home == id && i64::from_be_bytes(*value.first_chunk().unwrap()) <= cutoff_ms
        });
        let keys: Vec<_> = expired.map(|(key, _)| key.clone()).collect();
        keys.into_iter()
            .try_for_each(|key| self.settle(key, None, done))
    }

    pub(super) fn change_timers(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        let (first, removes) = (input.below(self.keys), input.below(3) == 0);
        for number in first..first + input.below(self.keys / 40 + 2) {
            let (key, stamp) = (key_in(TIMERS, number), Stamp::born(self.epoch));
            if removes {
                let was_there = self.insist(|store| store.remove_timer(key.0, &key.1))?;
                assert_eq!(was_there, self.entries.remove(&key).is_some());
            } else {
                let is_new = self.insist(|store| store.add_timer(key.0, &key.1, stamp))?;
                assert_eq!(is_new, self.entries.insert(key, Rc::default()).is_none());
            }
        }
        Ok(())
    }

    /// They fire.
    pub(super) fn take_first_timers(&mut self) -> Result<(), Refused> {
        let timers = self.entries.keys().filter(|(id, _)| id.state == TIMERS);
        let mut expected: Vec<_> = timers.cloned().collect();
        expected.sort_by_cached_key(|(id, timer)| {
            (
                timer[..timer.len().min(8)].to_vec(),
                id.group,
                timer.clone(),
            )
        });
        expected.reverse();
        let first = self.insist(|store| store.take_first_timers(TIMERS))?;
        assert_eq!(first.is_empty(), expected.is_empty());
        for (timer, value) in batch::records(&first) {
            let key = expected.pop().unwrap();
            assert!(key.1 == timer);
            let stamp = Stamp(u32::from_be_bytes(*value.first_chunk().unwrap()));
            self.insist(|store| store.note_deletion(key.0, timer, stamp))?;
            self.entries.remove(&key);
        }
        Ok(())
    }

    pub(super) fn change_directory(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        let key = [&[0; 8], &self.key(input).1[..]].concat();
        if input.below(3) == 0 {
            let key = self
                .listed
                .range(key.clone()..)
                .next()
                .unwrap_or(&key)
                .clone();
            self.insist(|store| store.unlist_key(DIRECTORY, &key))?;
            self.listed.remove(&key);
        } else {
            let is_new = self.insist(|store| store.list_key(DIRECTORY, &key))?;
            assert_eq!(is_new, self.listed.insert(key.clone()));
        }
        self.check_directory(&key)
    }

    pub(super) fn check_directory(&mut self, from: &[u8]) -> Result<(), Refused> {
        if let Some(keys) = self.attempt(|store| store.listed_keys(DIRECTORY, from, 20))? {
            let expected = self.listed.range(from.to_vec()..).take(20);
            assert!(batch::records(&keys).map(|(key, _)| key).eq(expected));
        }
        Ok(())
    }
}
