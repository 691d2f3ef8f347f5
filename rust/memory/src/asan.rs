//! Tells AddressSanitizer which bytes of the pool are free. It knows only `malloc` by itself, and
//! would take all of a mapping to be valid. Without the `asan` feature this does nothing.
#![allow(unsafe_code)]

#[cfg(feature = "asan")]
unsafe extern "C" {
    fn __asan_poison_memory_region(start: *const u8, len: usize);
    fn __asan_unpoison_memory_region(start: *const u8, len: usize);
}

#[cfg(feature = "asan")]
pub(crate) fn set_accessible(address: usize, len: usize, accessible: bool) {
    let start = std::ptr::without_provenance(address);
    // SAFETY: these change only the sanitizer's shadow of the range, which the pool has mapped.
    unsafe {
        if accessible {
            __asan_unpoison_memory_region(start, len);
        } else {
            __asan_poison_memory_region(start, len);
        }
    }
}

#[cfg(not(feature = "asan"))]
pub(crate) fn set_accessible(_address: usize, _len: usize, _accessible: bool) {}

#[cfg(all(test, feature = "asan"))]
mod tests {
    use std::process::Command;

    use crate::Pool;

    const IS_CHILD: &str = "SPILLWAY_READ_FREED_BLOCK";

    #[test]
    fn a_read_of_a_freed_block_is_caught() {
        if std::env::var_os(IS_CHILD).is_some() {
            let pool = Pool::new(0);
            let freed = pool.allocate(64).unwrap().bytes().as_ptr();
            // SAFETY: the pool keeps the byte mapped. The sanitizer must end this process here.
            unsafe { freed.read_volatile() };
            return;
        }
        let child = Command::new(std::env::current_exe().unwrap())
            .arg("a_read_of_a_freed_block_is_caught")
            .env(IS_CHILD, "1")
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&child.stderr);
        assert!(report.contains("use-after-poison"), "{report}");
    }
}
