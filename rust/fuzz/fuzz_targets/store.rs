//! The first bytes choose the store's settings and one fault, and the rest choose its work.
#![no_main]

#[path = "../../memory/tests/support/disk.rs"]
mod disk;
#[path = "../../engine/tests/model/mod.rs"]
#[allow(dead_code, reason = "the seeded tests use more of it")]
mod model;

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use spillway_engine::store::SlotMemory;
use spillway_engine::{DiskQuota, FileAccess, SpillOptions};

use self::disk::{Fault, Kind, disk_with};
use self::model::{Input, Run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzz(&mut Input(bytes)));

fn fuzz(input: &mut Input<'_>) {
    let dirs = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let paths = dirs[..=input.below(2)]
        .iter()
        .map(|it| it.path().to_owned());
    let memory = SlotMemory::new(input.pick(&[0, 8 << 10, 64 << 10, 256 << 10, 4 << 20]));
    let quota_bytes = input.pick(&[u64::MAX, u64::MAX, u64::MAX, 64 << 10]);
    let keys = input.pick(&[16, 16, 300, 300, 300, 300, 2000, 30_000]);

    let full = Fault::Error(ErrorKind::StorageFull);
    let (kind, fault) = input.pick(&[
        (Kind::Create, full),
        (Kind::Write, full),
        (Kind::Write, Fault::Torn),
        (Kind::Read, Fault::Torn),
        (Kind::Sync, full),
        (Kind::Punch, full),
    ]);
    let (number, calls) = (input.below(2000), Arc::new(AtomicUsize::new(0)));
    let counted = Arc::clone(&calls);
    let options = SpillOptions {
        access: input.pick(&[FileAccess::Mapped, FileAccess::Pread]),
        max_unwritten_bytes: 256 << 10,
        disk: disk_with(move |call| {
            (call.kind == kind && counted.fetch_add(1, SeqCst) == number).then_some(fault)
        }),
        ..SpillOptions::new(paths.collect(), DiskQuota::new(quota_bytes))
    };

    let has_fault = move || quota_bytes < u64::MAX || calls.load(SeqCst) > number;
    if let Some(mut run) = Run::start(&memory, &options, keys, has_fault) {
        run.may_compress = input.below(2) == 0;
        while !input.is_empty() && run.step(input).is_ok() {}
        run.finish();
    }

    assert_eq!(
        (memory.used_bytes(), options.quota.usage.used_bytes()),
        (0, 0)
    );
    assert!(
        dirs.iter()
            .all(|dir| dir.path().read_dir().unwrap().count() == 0)
    );
}
