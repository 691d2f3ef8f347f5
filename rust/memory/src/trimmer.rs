//! Gives spare disk space back, on a thread of its own: punching a hole can take milliseconds.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use crate::file_set::FileSet;

/// The thread starts with the first call, and is joined on drop: none may outlive the library.
#[derive(Default)]
pub(crate) struct Trimmer(OnceCell<(SyncSender<()>, JoinHandle<()>)>);

impl Trimmer {
    pub(crate) fn wake(&self, files: &Arc<Mutex<FileSet>>) {
        let running = self.0.get_or_try_init(|| {
            let (bell, rings) = sync_channel(1);
            let files = Arc::clone(files);
            let work = move || rings.iter().for_each(|()| trim(&files));
            let thread = thread::Builder::new()
                .name("spillway-trim".into())
                .spawn(work);
            thread.map(|thread| (bell, thread))
        });
        match running {
            // A full channel means that the thread will look again in any case.
            Ok((bell, _)) => _ = bell.try_send(()),
            Err(_) => trim(files),
        }
    }
}

impl Drop for Trimmer {
    fn drop(&mut self) {
        if let Some((bell, thread)) = self.0.take() {
            drop(bell);
            if thread.join().is_err() {
                log::warn!("The thread that frees disk space had failed. Please report this.");
            }
        }
    }
}

/// Nothing slow happens under the lock.
fn trim(files: &Mutex<FileSet>) {
    loop {
        let mut books = files.lock();
        let (emptied, hole) = (books.take_emptied(), books.next_hole());
        drop(books);
        drop(emptied);
        let Some(hole) = hole else { return };
        hole.punch();
        files.lock().punched(hole);
    }
}
