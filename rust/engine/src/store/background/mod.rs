//! Writing extents to files, compressing them and cleaning them, on a thread beside the task's.
//!
//! The thread starts on each a little before the task would have to. If it falls behind, the task does
//! the same work itself, and that is all the back-pressure there is. So only a few megabytes queue up, and the
//! bounds on memory and garbage do not depend on the thread.

mod chore;
mod cleaning;
mod write;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use spillway_memory::contain;

pub use self::chore::Chore;
use super::table::Table;
use super::{Error, Store};

/// While a view holds what is due, the thread looks again after this long. Each write would wake it.
const NAP: Duration = Duration::from_millis(1);

/// How far a chore is from being the task's own work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lead {
    /// It is worth waking the thread for.
    Short,
    /// A thread that is awake goes on with it, so that it need not be woken for each extent.
    Long,
}

/// What a table knows of its thread.
pub(super) struct Bell {
    thread: Thread,
    is_awake: bool,
}

/// A store's thread. It is joined on drop: none may outlive the library.
pub struct Background {
    thread: Option<JoinHandle<()>>,
    is_stopped: Arc<AtomicBool>,
}

impl Background {
    /// Nothing if the system refuses a thread.
    pub fn start(store: &Store) -> Option<Self> {
        let (store, is_stopped) = (store.clone(), Arc::new(AtomicBool::new(false)));
        let stops = Arc::clone(&is_stopped);
        let run = move || {
            let outcome = contain("writing or cleaning", || work(&store, &stops));
            let mut table = store.table.lock();
            table.bell = None;
            table.set_has_helper(false);
            match outcome {
                Some(Ok(())) => {}
                // A chore that fails changes nothing. The task meets a lasting fault in its own turn.
                Some(Err(error)) => {
                    log::warn!("The task now writes its spill files itself: {error}")
                }
                None => table.poison(&spillway_memory::Error::Bug.into()),
            }
        };
        let thread = thread::Builder::new().name("spillway-store".into());
        Some(Self {
            thread: Some(thread.spawn(run).ok()?),
            is_stopped,
        })
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}

fn work(store: &Store, is_stopped: &AtomicBool) -> Result<(), Error> {
    store.table.lock().bell = Some(Bell {
        thread: thread::current(),
        is_awake: true,
    });
    let is_awake = || {
        store
            .table
            .lock()
            .bell
            .as_ref()
            .is_some_and(|it| it.is_awake)
    };
    while !is_stopped.load(Ordering::Relaxed) {
        match store.next_chore()? {
            Some(mut chore) => while chore.step()? {},
            None if is_awake() => thread::park_timeout(NAP),
            None => thread::park(),
        }
    }
    Ok(())
}

impl Store {
    /// What a [`Background`] would do next. If there is nothing, it will be woken when there is.
    pub fn next_chore(&self) -> Result<Option<Chore>, Error> {
        let work = self.with_table(|table| {
            table.set_has_helper(true);
            let work = chore::choose(table, &self.memory);
            let stays_awake = work.is_some() || self.has_chore_due(table);
            if let Some(bell) = &mut table.bell {
                bell.is_awake = stays_awake;
            }
            Ok(work)
        })?;
        Ok(work.map(|(extent, work)| Chore::new(self.clone(), extent, work)))
    }

    /// Follows every write.
    #[inline]
    pub(super) fn wake_if_due(&self, table: &mut Table) {
        if table.bell.as_ref().is_some_and(|bell| !bell.is_awake)
            && self.has_chore_due(table)
            && let Some(bell) = &mut table.bell
        {
            bell.is_awake = true;
            bell.thread.unpark();
        }
    }

    #[inline]
    fn has_chore_due(&self, table: &Table) -> bool {
        self.memory.wants_write(table, Lead::Short)
            || table.wants_cleaning(Lead::Short)
            || table.wants_compression()
    }
}
