//! Turns a failed read through a mapping into an error.
//!
//! Reading a page that a file has lost, or that its device cannot deliver, raises SIGBUS. The handler
//! then notes that, and maps zeros over the file so that the read can end. No checksum fits zeros, and
//! the file's space [fails](crate::SpillSpace::check) from then on. Every other SIGBUS goes to the
//! handler that was there before, which is usually the JVM's.
//!
//! Each job may bring a copy of this library, and unload it again. The copies' handlers then form a
//! chain, from which one can leave in any order.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::{io, mem, ptr};

use parking_lot::Mutex;

use crate::Error;
use crate::file_set::FILE_ORDER;

/// By this name copies of any version know each other, so what a [`Departure`] means is fixed.
const HANDLER_NAME: &CStr = c"spillway_on_bus_error";
/// The signal with which a copy passes a [`Departure`] to another.
const NO_SIGNAL: c_int = 0;
const MAX_MAPPINGS: usize = 1 << 15;

type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

static MAPPINGS: [Watched; MAX_MAPPINGS] = [const { Watched::vacant() }; MAX_MAPPINGS];
/// No later place has ever been taken.
static MAPPINGS_USED: AtomicUsize = AtomicUsize::new(0);
static NEXT_HANDLER: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);
static NEXT_TAKES_INFO: AtomicBool = AtomicBool::new(false);
static GUARDS: Mutex<usize> = Mutex::new(0);

/// The handler is in place while any of these exists. Threads of other copies of the library must
/// not make or drop one at the same time.
pub struct BusErrorGuard(());

impl BusErrorGuard {
    /// Puts the handler in front of the present one, unless it is in place.
    pub fn install() -> Result<Self, Error> {
        let mut guards = GUARDS.lock();
        if *guards == 0 {
            let first = first_action().map_err(Error::Signal)?;
            Link::of(&first).make_next();
            Link::own().make_first(first).map_err(Error::Signal)?;
        }
        *guards += 1;
        Ok(Self(()))
    }
}

impl Drop for BusErrorGuard {
    fn drop(&mut self) {
        let mut guards = GUARDS.lock();
        if *guards > 1 || leave_chain() {
            *guards -= 1;
        } else {
            stay_loaded();
        }
    }
}

/// A mapping of a whole spill file that the handler knows. It must go before the mapping does.
pub(crate) struct Watch {
    place: &'static Watched,
    _has_failed: Arc<AtomicBool>,
}

impl Watch {
    pub(crate) fn new(start: usize, has_failed: &Arc<AtomicBool>) -> io::Result<Self> {
        let flag = Arc::as_ptr(has_failed).cast_mut();
        let claim = |it: &Watched| {
            let claimed = (it.has_failed).compare_exchange(ptr::null_mut(), flag, SeqCst, SeqCst);
            claimed.is_ok()
        };
        let position = MAPPINGS.iter().position(claim);
        let position = position.ok_or(io::ErrorKind::OutOfMemory)?;
        MAPPINGS_USED.fetch_max(position + 1, SeqCst);
        MAPPINGS[position].start.store(start, SeqCst);
        Ok(Self {
            place: &MAPPINGS[position],
            _has_failed: Arc::clone(has_failed),
        })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.place.start.store(0, SeqCst);
        self.place.has_failed.store(ptr::null_mut(), SeqCst);
    }
}

struct Watched {
    start: AtomicUsize,
    /// Null while the place is vacant.
    has_failed: AtomicPtr<AtomicBool>,
}

impl Watched {
    const fn vacant() -> Self {
        Self {
            start: AtomicUsize::new(0),
            has_failed: AtomicPtr::new(ptr::null_mut()),
        }
    }

    /// True if the address is in this mapping, and can now be read.
    fn absorb_fault(&self, address: usize) -> bool {
        let start = self.start.load(SeqCst);
        if start == 0 || address.wrapping_sub(start) >> FILE_ORDER != 0 {
            return false;
        }
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let start = ptr::with_exposed_provenance_mut(start);
        // SAFETY: the thread that has faulted holds a block of the file, and so keeps its flag and
        // its range alive. The new pages take the place of that range alone.
        unsafe {
            (*self.has_failed.load(SeqCst)).store(true, SeqCst);
            libc::mmap(start, 1 << FILE_ORDER, libc::PROT_READ, flags, -1, 0) == start
        }
    }
}

/// A handler in the chain.
#[derive(Clone, Copy)]
#[repr(C)]
struct Link {
    handler: usize,
    takes_info: bool,
}

/// Asks the handlers before one that leaves to pass signals on to its successor.
#[repr(C)]
struct Departure {
    leaving: usize,
    successor: Link,
    is_done: bool,
}

impl Link {
    fn of(action: &libc::sigaction) -> Self {
        Self {
            handler: action.sa_sigaction,
            takes_info: action.sa_flags & libc::SA_SIGINFO != 0,
        }
    }

    fn own() -> Self {
        Self {
            handler: spillway_on_bus_error as Handler as usize,
            takes_info: true,
        }
    }

    fn next() -> Self {
        Self {
            handler: NEXT_HANDLER.load(SeqCst),
            takes_info: NEXT_TAKES_INFO.load(SeqCst),
        }
    }

    fn make_next(self) {
        NEXT_TAKES_INFO.store(self.takes_info, SeqCst);
        NEXT_HANDLER.store(self.handler, SeqCst);
    }

    /// The mask and the other flags stay as the JVM has chosen them.
    fn make_first(self, mut action: libc::sigaction) -> io::Result<()> {
        action.sa_sigaction = self.handler;
        action.sa_flags &= !libc::SA_SIGINFO;
        action.sa_flags |= libc::SA_SIGINFO * c_int::from(self.takes_info);
        // SAFETY: a link names a handler that is loaded, and says how it is called.
        match unsafe { libc::sigaction(libc::SIGBUS, &raw const action, ptr::null_mut()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    fn symbol(self) -> Option<libc::Dl_info> {
        // SAFETY: the structure has only pointers, and `dladdr` takes any address.
        unsafe {
            let mut found: libc::Dl_info = mem::zeroed();
            let address = ptr::with_exposed_provenance(self.handler);
            (libc::dladdr(address, &raw mut found) != 0).then_some(found)
        }
    }

    fn announce(self, departure: &mut Departure) {
        let name = self.symbol().map_or(ptr::null(), |it| it.dli_sname);
        // SAFETY: `dladdr` gives a C string or null, and a handler of that name takes a departure.
        unsafe {
            if !name.is_null() && CStr::from_ptr(name) == HANDLER_NAME {
                self.call(NO_SIGNAL, ptr::null_mut(), ptr::from_mut(departure).cast());
            }
        }
    }

    /// # Safety
    /// The arguments must be what the handler expects.
    unsafe fn call(self, signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: as the caller says, and a link says how its handler is called.
        unsafe {
            match self.handler {
                // The fault comes again, and then ends the process.
                libc::SIG_DFL | libc::SIG_IGN => _ = libc::signal(signal, libc::SIG_DFL),
                handler if self.takes_info => {
                    mem::transmute::<usize, Handler>(handler)(signal, info, context);
                }
                handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
            }
        }
    }
}

fn first_action() -> io::Result<libc::sigaction> {
    // SAFETY: zeros are a valid action, and the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        match libc::sigaction(libc::SIGBUS, ptr::null(), &raw mut action) {
            0 => Ok(action),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// False if another program's handler comes before this one, and so may go on calling it.
fn leave_chain() -> bool {
    let Ok(first) = first_action() else {
        return false;
    };
    let mut departure = Departure {
        leaving: Link::own().handler,
        successor: Link::next(),
        is_done: false,
    };
    if first.sa_sigaction == departure.leaving {
        return departure.successor.make_first(first).is_ok();
    }
    Link::of(&first).announce(&mut departure);
    departure.is_done
}

fn stay_loaded() {
    if let Some(library) = Link::own().symbol() {
        // SAFETY: this only counts one more use of the library that is running.
        unsafe { libc::dlopen(library.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    }
}

/// # Safety
/// Only the kernel and the handlers before this one may call it.
#[unsafe(no_mangle)]
unsafe extern "C" fn spillway_on_bus_error(
    signal: c_int,
    info: *mut libc::siginfo_t,
    context: *mut c_void,
) {
    let next = Link::next();
    if signal == NO_SIGNAL {
        // SAFETY: that is what comes with no signal.
        let departure = unsafe { &mut *context.cast::<Departure>() };
        if next.handler == departure.leaving {
            departure.successor.make_next();
            departure.is_done = true;
        } else {
            next.announce(departure);
        }
        return;
    }
    // SAFETY: the handler was installed to get this information.
    let address = unsafe { (*info).si_addr() }.addr();
    let mappings = &MAPPINGS[..MAPPINGS_USED.load(SeqCst)];
    if !mappings.iter().any(|it| it.absorb_fault(address)) {
        // SAFETY: these are the kernel's own arguments.
        unsafe { next.call(signal, info, context) };
    }
}
