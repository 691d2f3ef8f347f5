//! The warnings that the current thread has logged.

use std::cell::RefCell;

use log::{LevelFilter, Log, Metadata, Record};

thread_local!(static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

struct Collector;

impl Log for Collector {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        LINES.with_borrow_mut(|lines| lines.push(record.args().to_string()));
    }

    fn flush(&self) {}
}

pub fn warnings_of(work: impl FnOnce()) -> Vec<String> {
    let _ = log::set_logger(&Collector);
    log::set_max_level(LevelFilter::Warn);
    LINES.take();
    work();
    LINES.take()
}
