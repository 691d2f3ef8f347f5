//! Rust objects that Java owns, as `long`s.
//!
//! Each handle has one Java owner, which makes its calls one at a time and none after closing it.
//! Native objects that need each other hold an `Arc`, never a handle.

use std::marker::PhantomData;

use jni::sys::jlong;

/// A `long` that names a `T`. It is made from a `T` or arrives as a native method's argument,
/// where the signature's `type_map` vouches for it.
#[repr(transparent)]
pub struct Handle<T>(jlong, PhantomData<T>);

impl<T: Send> Handle<T> {
    /// Gives `value` to Java, which must close the result.
    pub fn create(value: T) -> jlong {
        Box::into_raw(Box::new(value)).expose_provenance() as jlong
    }

    #[inline]
    pub fn get(&mut self) -> &mut T {
        // SAFETY: the owner passes only an open handle, and to one call at a time.
        unsafe { &mut *self.pointer() }
    }

    pub fn close(self) {
        // SAFETY: as in `get`, and the owner forgets the handle.
        drop(unsafe { Box::from_raw(self.pointer()) });
    }

    #[inline]
    fn pointer(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0 as usize)
    }
}
