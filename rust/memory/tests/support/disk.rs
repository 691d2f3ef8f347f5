//! The local disk, behind a rule that sees every call and may make it go wrong.
#![allow(dead_code, reason = "each test program uses a part")]

use std::io::{self, ErrorKind};
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Arc;

use spillway_memory::{Disk, DiskFile, LocalDisk, Mapping};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Create,
    Map,
    Write,
    Read,
    Punch,
    Sync,
    Unlink,
    /// A failure makes the answer yes.
    IsMemory,
    /// A failure makes the answer no.
    IsCached,
    ReadAhead,
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub kind: Kind,
    pub dir: &'a Path,
    pub offset: u64,
    pub len: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Fails, having done nothing.
    Error(ErrorKind),
    /// A read or a write does half, and says so.
    Short,
    /// A read or a write does half, and fails.
    Torn,
    /// Unwinds with [`InjectedPanic`].
    Panic,
}

pub struct InjectedPanic;

pub fn disk_with(
    rule: impl Fn(Call<'_>) -> Option<Fault> + Send + Sync + 'static,
) -> Arc<dyn Disk> {
    Arc::new(RuledDisk(rule))
}

struct RuledDisk<R>(R);

impl<R: Fn(Call<'_>) -> Option<Fault>> RuledDisk<R> {
    /// Passes `work` the length that it is to do.
    fn call<T>(
        &self,
        (kind, dir, offset, len): (Kind, &Path, u64, usize),
        work: impl FnOnce(usize) -> io::Result<T>,
    ) -> io::Result<T> {
        match self.0(Call {
            kind,
            dir,
            offset,
            len,
        }) {
            None => work(len),
            Some(Fault::Error(kind)) => Err(kind.into()),
            Some(Fault::Short) => work(len.div_ceil(2)),
            Some(Fault::Torn) => work(len / 2).and(Err(ErrorKind::Other.into())),
            Some(Fault::Panic) => resume_unwind(Box::new(InjectedPanic)),
        }
    }
}

impl<R: Fn(Call<'_>) -> Option<Fault> + Send + Sync> Disk for RuledDisk<R> {
    fn create(&self, dir: &Path) -> io::Result<DiskFile> {
        self.call((Kind::Create, dir, 0, 0), |_| LocalDisk.create(dir))
    }

    fn map(&self, file: &DiskFile, len: usize) -> io::Result<Mapping> {
        self.call((Kind::Map, file.dir(), 0, len), |_| {
            LocalDisk.map(file, len)
        })
    }

    fn write(&self, file: &DiskFile, offset: u64, bytes: &[u8]) -> io::Result<usize> {
        let call = (Kind::Write, file.dir(), offset, bytes.len());
        self.call(call, |len| LocalDisk.write(file, offset, &bytes[..len]))
    }

    fn read(&self, file: &DiskFile, offset: u64, into: &mut [u8]) -> io::Result<usize> {
        let call = (Kind::Read, file.dir(), offset, into.len());
        self.call(call, |len| LocalDisk.read(file, offset, &mut into[..len]))
    }

    fn punch(&self, file: &DiskFile, offset: u64, len: u64) -> io::Result<()> {
        let call = (Kind::Punch, file.dir(), offset, len as usize);
        self.call(call, |_| LocalDisk.punch(file, offset, len))
    }

    /// No reader can tell that this leaves the pages dirty, and tests need not wait for a device.
    fn sync(&self, file: &DiskFile, offset: u64, len: u64) -> io::Result<()> {
        self.call((Kind::Sync, file.dir(), offset, len as usize), |_| Ok(()))
    }

    fn unlink(&self, file: &DiskFile) -> io::Result<()> {
        self.call((Kind::Unlink, file.dir(), 0, 0), |_| LocalDisk.unlink(file))
    }

    fn is_memory(&self, dir: &Path) -> bool {
        self.call((Kind::IsMemory, dir, 0, 0), |_| Ok(())).is_err()
    }

    fn is_cached(&self, file: &DiskFile, _: Option<&Mapping>, offset: usize) -> bool {
        let call = (Kind::IsCached, file.dir(), offset as u64, 0);
        self.call(call, |_| Ok(())).is_ok()
    }

    fn read_ahead(&self, file: &DiskFile, offset: u64, len: u64) -> io::Result<()> {
        let call = (Kind::ReadAhead, file.dir(), offset, len as usize);
        self.call(call, |_| LocalDisk.read_ahead(file, offset, len))
    }
}
