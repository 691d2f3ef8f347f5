//! Errors and panics become a Java `StoreException`. None unwinds into the JVM.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use jni::errors::ErrorPolicy;
use jni::strings::JNIString;
use jni::{Env, EnvUnowned, jni_str};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] spillway_engine::store::Error),
    #[error("a JNI call failed: {0}")]
    Jni(#[from] jni::errors::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Declares a static native method whose failures go through [`Throw`].
/// A `raw` one must wrap its body in [`guard`].
macro_rules! method {
    (raw $($signature:tt)*) => {
        method!(@typed static raw $($signature)*)
    };
    (fn $($signature:tt)*) => {{
        use $crate::error::Throw;
        method!(@typed error_policy = Throw, static fn $($signature)*)
    }};
    (@typed $($declaration:tt)*) => {
        jni::native_method! {
            abi_check = UnsafeNever,
            type_map = {
                unsafe BackendHandle => long,
                unsafe GuardHandle => long,
                unsafe MemoryHandle => long,
                unsafe MonitorHandle => long,
                unsafe RestorerHandle => long,
                unsafe TunerHandle => long,
                unsafe ViewHandle => long,
            },
            $($declaration)*
        }
    };
}

/// Runs the body of a `raw` method. An `Env` costs more than the call, so only failure builds one.
#[inline]
pub fn guard<T: Default>(mut env: EnvUnowned<'_>, body: impl FnOnce() -> Result<T>) -> T {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(value)) => value,
        failure => env
            .with_env(|_| failure.unwrap_or_else(|panic| resume_unwind(panic)))
            .resolve::<Throw>(),
    }
}

pub struct Throw;

impl<T: Default> ErrorPolicy<T, Error> for Throw {
    type Captures<'local: 'method, 'method> = ();

    fn on_error<'local: 'method, 'method>(
        env: &mut Env<'local>,
        (): &mut (),
        error: Error,
    ) -> jni::errors::Result<T> {
        throw(env, &format!("Spillway: {error}."));
        Ok(T::default())
    }

    fn on_panic<'local: 'method, 'method>(
        env: &mut Env<'local>,
        (): &mut (),
        panic: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        let message = format!(
            "Spillway's native code hit a bug: {}. Checkpoints are unharmed: restart the job from \
             its last one, and please report this.",
            text.unwrap_or("no message")
        );
        throw(env, &message);
        Ok(T::default())
    }
}

fn throw(env: &mut Env<'_>, message: &str) {
    if !env.exception_check() {
        // This returns an error even when it succeeds: the exception that is now pending.
        let _ = env.throw_new(
            jni_str!("io/spillway/bridge/StoreException"),
            JNIString::new(message),
        );
    }
}
