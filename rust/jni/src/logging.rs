//! Rust's log lines wait in a bounded queue until Java takes them to SLF4J.

use std::collections::VecDeque;

use jni::objects::{JClass, JString};
use jni::sys::jboolean;
use jni::{Env, NativeMethod};
use log::{LevelFilter, Log, Metadata, Record};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use crate::error::Result;

const MAX_WAITING_LINES: usize = 1024;

pub const METHODS: &[NativeMethod] = &[
    method!(fn start_log(debug: jboolean)),
    method!(fn next_log_line() -> JString),
];

static LOGGER: OnceCell<Logger> = OnceCell::new();

struct Logger {
    waiting: Mutex<VecDeque<String>>,
    /// Also writes to standard error, if `RUST_LOG` is set.
    echo: Option<env_logger::Logger>,
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("spillway")
    }

    fn log(&self, record: &Record<'_>) {
        if let Some(echo) = &self.echo {
            echo.log(record);
        }
        if self.enabled(record.metadata()) {
            let mut waiting = self.waiting.lock();
            if waiting.len() == MAX_WAITING_LINES {
                waiting.pop_front();
            }
            waiting.push_back(format!("{} {}", record.level(), record.args()));
        }
    }

    fn flush(&self) {}
}

fn start_log(_: &mut Env<'_>, _: JClass<'_>, debug: jboolean) -> Result<()> {
    let logger = LOGGER.get_or_init(|| Logger {
        waiting: Mutex::default(),
        echo: std::env::var_os("RUST_LOG").map(|_| env_logger::Logger::from_default_env()),
    });
    // This fails on every call but the first, which leaves the same logger in place.
    let _ = log::set_logger(logger);
    let for_java = if debug {
        LevelFilter::Debug
    } else {
        LevelFilter::Info
    };
    let for_echo = logger.echo.as_ref().map(env_logger::Logger::filter);
    log::set_max_level(for_java.max(for_echo.unwrap_or(LevelFilter::Off)));
    Ok(())
}

/// The oldest line as "LEVEL text", or null.
fn next_log_line<'local>(env: &mut Env<'local>, _: JClass<'local>) -> Result<JString<'local>> {
    match LOGGER
        .get()
        .and_then(|logger| logger.waiting.lock().pop_front())
    {
        Some(line) => Ok(env.new_string(line)?),
        None => Ok(JString::default()),
    }
}
