//! The thread that does a spill space's upkeep: punching a hole or writing pages out can take
//! milliseconds.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use once_cell::sync::OnceCell;

use crate::upkeep::Upkeep;

/// The thread starts with the first call, and is joined on drop: none may outlive the library.
#[derive(Default)]
pub(crate) struct Worker(OnceCell<(SyncSender<()>, JoinHandle<()>)>);

impl Worker {
    pub(crate) fn wake(&self, upkeep: &Arc<Upkeep>) {
        let running = self.0.get_or_try_init(|| {
            let (bell, rings) = sync_channel(1);
            let upkeep = Arc::clone(upkeep);
            let work = move || rings.iter().for_each(|()| upkeep.catch_up());
            let thread = thread::Builder::new()
                .name("spillway-files".into())
                .spawn(work);
            thread.map(|thread| (bell, thread))
        });
        match running {
            // A full channel means that the thread will look again in any case.
            Ok((bell, _)) => _ = bell.try_send(()),
            Err(_) => upkeep.catch_up(),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((bell, thread)) = self.0.take() {
            drop(bell);
            // The thread contains and reports its own panics.
            let _ = thread.join();
        }
    }
}
