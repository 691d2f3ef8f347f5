//! Logs when a backend's spilling begins and when it ends, and why.

use super::{Mode, Report, Work};
use crate::heap::BudgetShare;

pub(super) struct Announcer {
    name: String,
    mode: Mode,
    spilling: bool,
    /// Restored records have become loadable since the last report.
    pub restored: bool,
}

impl Announcer {
    pub fn new(name: String, mode: Mode) -> Self {
        Self {
            name,
            mode,
            spilling: false,
            restored: false,
        }
    }

    /// Takes a report, the work that came before it, and the work that follows.
    pub fn announce(&mut self, report: Report, budget_share: BudgetShare, last: Work, next: Work) {
        let restored = std::mem::take(&mut self.restored);
        let name = &self.name;
        let spilled = report.spilled.entries > 0;
        let budget_mib = budget_share.budget_bytes >> 20;
        let usage_percent = budget_share.usage_share * 100.0;
        if !self.spilling && (spilled || self.mode == Mode::Auto && next == Work::Evict) {
            self.spilling = true;
            let cause = budget_share.cause;
            match self.mode {
                Mode::Always => log::info!("Spilling began for {name}: mode is always"),
                Mode::Random => log::info!("Spilling began for {name}: mode is random"),
                _ if restored => log::info!(
                    "Spilling began for {name}: restored state starts in the store, and loads as \
                     the heap allows"
                ),
                _ if budget_share.outbid => log::info!(
                    "Spilling began for {name}: its state is idle, and busier state needs the heap"
                ),
                _ => log::info!(
                    "Spilling began for {name}: {cause}. About {usage_percent:.0}% of the heap is \
                     live, and hot state may take {budget_mib} MiB"
                ),
            }
        } else if self.spilling && !spilled {
            let reason = match self.mode {
                Mode::Never => "mode is never",
                Mode::Auto if budget_share.relaxed => {
                    "live heap fell below heap-usage.load-threshold"
                }
                Mode::Auto if last == Work::Load => "what was left has fitted the budget",
                _ => return,
            };
            self.spilling = false;
            log::info!(
                "Spilling ended for {name}: {reason}, and all state is on the heap. About \
                 {usage_percent:.0}% of the heap is live"
            );
        }
    }
}
