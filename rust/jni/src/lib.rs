//! The native half of `io.spillway.bridge.Native`: handles, buffers, errors and logs.
//!
//! Nothing is decided here. No global reference is ever taken, since one would pin a job's class
//! loader.
#![allow(unsafe_code)]

#[macro_use]
mod error;

mod arrays;
mod backend;
mod changes;
mod collections;
mod exchange;
mod handle;
mod insight;
mod logging;
mod monitor;
mod restore;
mod sorted;
mod store;
mod tuner;
mod view;

use std::ffi::c_void;

use jni::sys::{JNI_ERR, JNI_VERSION_1_8, jint};
use jni::{JavaVM, jni_str};

/// Registers every native method, so that a wrong signature fails the load and not a later call.
///
/// # Safety
/// Only the JVM may call this.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn JNI_OnLoad(vm: *mut jni::sys::JavaVM, _: *mut c_void) -> jint {
    // SAFETY: the JVM passes itself.
    let vm = unsafe { JavaVM::from_raw(vm) };
    let methods = [
        backend::METHODS,
        changes::METHODS,
        collections::METHODS,
        insight::METHODS,
        logging::METHODS,
        monitor::METHODS,
        restore::METHODS,
        sorted::METHODS,
        store::METHODS,
        tuner::METHODS,
        view::METHODS,
    ];
    let registered = vm.with_top_local_frame(|env| {
        let class = env.find_class(jni_str!("io/spillway/bridge/Native"))?;
        // SAFETY: `native_method!` derives each signature from its function's types, and all the
        // methods of that class are static, as they are declared here.
        methods
            .iter()
            .try_for_each(|methods| unsafe { env.register_native_methods(&class, methods) })
    });
    registered.map_or(JNI_ERR, |()| JNI_VERSION_1_8)
}
