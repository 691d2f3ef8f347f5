//! Stands in front of the C library in a test's JVM, by `LD_PRELOAD`, so that the library that users
//! get can meet a cold page cache and a failing disk. `DiskFaults` in the conformance tests controls it.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

use std::ffi::{c_int, c_long, c_uchar, c_uint, c_void};
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst};

/// The calls on spill files so far, and the numbers of those that fail.
static CALLS: AtomicI64 = AtomicI64::new(0);
static FIRST_FAILURE: AtomicI64 = AtomicI64::new(0);
static FAILURES: AtomicI64 = AtomicI64::new(0);
static PAGES_ASKED: AtomicU64 = AtomicU64::new(0);

/// Lets so many calls pass, and so many fail after them. Returns the count of calls, and resets it.
#[unsafe(export_name = "Java_io_spillway_conformance_DiskFaults_failAfter")]
pub extern "system" fn fail_after(
    _: *mut c_void,
    _: *mut c_void,
    calls: i64,
    failures: i64,
) -> i64 {
    FAILURES.store(failures, SeqCst);
    FIRST_FAILURE.store(calls, SeqCst);
    CALLS.swap(0, SeqCst)
}

fn unless_it_fails(fd: c_int, call: impl FnOnce() -> c_long) -> c_long {
    let (failures, first) = (FAILURES.load(SeqCst), FIRST_FAILURE.load(SeqCst));
    if failures > 0
        && std::fs::read_link(format!("/proc/self/fd/{fd}"))
            .is_ok_and(|path| path.extension().is_some_and(|it| it == "spill"))
        && (0..failures).contains(&(CALLS.fetch_add(1, SeqCst) - first))
    {
        // SAFETY: the location is this thread's own.
        unsafe { *libc::__errno_location() = libc::EIO };
        return -1;
    }
    call()
}

/// # Safety
/// As in the C library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pread64(fd: c_int, into: *mut c_void, len: usize, offset: i64) -> isize {
    // SAFETY: the arguments are the caller's.
    let call = || unsafe { libc::syscall(libc::SYS_pread64, fd, into, len, offset) };
    unless_it_fails(fd, call) as isize
}

/// # Safety
/// As in the C library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pwrite64(
    fd: c_int,
    from: *const c_void,
    len: usize,
    offset: i64,
) -> isize {
    // SAFETY: the arguments are the caller's.
    let call = || unsafe { libc::syscall(libc::SYS_pwrite64, fd, from, len, offset) };
    unless_it_fails(fd, call) as isize
}

/// As in the C library.
#[unsafe(no_mangle)]
pub extern "C" fn sync_file_range(fd: c_int, offset: i64, len: i64, flags: c_uint) -> c_int {
    // SAFETY: the call takes no pointer.
    let call = || unsafe { libc::syscall(libc::SYS_sync_file_range, fd, offset, len, flags) };
    unless_it_fails(fd, call) as c_int
}

/// Says of about every other page that it is not cached.
///
/// # Safety
/// As in the C library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mincore(start: *mut c_void, len: usize, pages: *mut c_uchar) -> c_int {
    let is_cold = PAGES_ASKED
        .fetch_add(1, SeqCst)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        >> 63
        == 1;
    // SAFETY: the arguments are the caller's, and `pages` has a byte for a range that is not empty.
    unsafe {
        let outcome = libc::syscall(libc::SYS_mincore, start, len, pages);
        if outcome == 0 && len == 1 && is_cold {
            *pages = 0;
        }
        outcome as c_int
    }
}
