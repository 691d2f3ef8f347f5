//! A thread that does slow calls on spill files for a task.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use once_cell::sync::OnceCell;

type Job = Box<dyn FnOnce() + Send>;

/// The thread starts with the first job, and is joined on drop: none may outlive the library.
pub(crate) struct Worker {
    name: &'static str,
    max_waiting_jobs: usize,
    running: OnceCell<(SyncSender<Job>, JoinHandle<()>)>,
}

impl Worker {
    pub(crate) fn new(name: &'static str, max_waiting_jobs: usize) -> Self {
        Self {
            name,
            max_waiting_jobs,
            running: OnceCell::new(),
        }
    }

    /// Drops the job if too many wait, and does it at once if the system refuses a thread. A job must
    /// contain its panics.
    pub(crate) fn offer(&self, job: impl FnOnce() + Send + 'static) {
        let running = self.running.get_or_try_init(|| {
            let (jobs, waiting) = sync_channel::<Job>(self.max_waiting_jobs);
            let work = move || waiting.iter().for_each(|job| job());
            let thread = thread::Builder::new().name(self.name.into()).spawn(work);
            thread.map(|thread| (jobs, thread))
        });
        match running {
            Ok((jobs, _)) => _ = jobs.try_send(Box::new(job)),
            Err(_) => job(),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}
