//! Accounts in, a plan out.

use super::accounts::Accounts;
use crate::store::Size;

/// A state is asked for at least this much, so that a plan does not nibble at all of them.
const MIN_STEP_BYTES: u64 = 16 << 10;

/// One state's part in a plan. Steps are taken in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Its number.
    pub state: u16,
    /// Heap bytes to give up, or spilled bytes to load.
    pub bytes: u64,
}

/// Divides `bytes` among the states: large and rarely used ones give up most, and first.
pub(super) fn plan_eviction(accounts: &Accounts, bytes: u64) -> Vec<Step> {
    let hot = accounts
        .iter()
        .filter(|(_, account)| account.heap_bytes > 0);
    let all_bytes: u64 = hot.clone().map(|(_, account)| account.heap_bytes).sum();
    let all_rate: f64 = hot.clone().map(|(_, account)| account.access_rate).sum();
    let mut weighted: Vec<_> = hot
        .map(|(state, account)| {
            let heap_bytes = account.heap_bytes as f64;
            // 1 for a state whose bytes are used as often as the average byte.
            let heat = (account.access_rate / all_rate.max(1.0)) / (heap_bytes / all_bytes as f64);
            (state, account.heap_bytes, heap_bytes / (0.125 + heat))
        })
        .collect();
    weighted.sort_by(|a, b| b.2.total_cmp(&a.2));

    let mut weight_left: f64 = weighted.iter().map(|(.., weight)| weight).sum();
    let mut bytes_left = bytes;
    let mut plan = Vec::new();
    for (state, heap_bytes, weight) in weighted {
        if bytes_left == 0 {
            break;
        }
        let share = (bytes_left as f64 * weight / weight_left.max(weight)).ceil() as u64;
        let bytes = share.max(MIN_STEP_BYTES).min(bytes_left).min(heap_bytes);
        plan.push(Step { state, bytes });
        bytes_left -= bytes;
        weight_left -= weight;
    }
    plan
}

/// Everything that is spilled, the most used states first.
pub(super) fn plan_load(accounts: &Accounts) -> Vec<Step> {
    let mut spilled: Vec<_> = accounts
        .iter()
        .filter(|(_, it)| it.spilled_bytes > 0)
        .collect();
    spilled.sort_by(|a, b| b.1.access_rate.total_cmp(&a.1.access_rate));
    let steps = spilled.into_iter().map(|(state, account)| Step {
        state,
        bytes: account.spilled_bytes,
    });
    steps.collect()
}

/// A generous guess at the heap that spilled entries would take as objects. Loading stops at the
/// budget in any case; the guess only keeps it from starting when it cannot finish.
pub(crate) fn heap_bytes_if_loaded(spilled: Size) -> u64 {
    spilled.entries * 80 + spilled.bytes + spilled.bytes / 4
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tiering::HeapAccount;

    const MIB: u64 = 1 << 20;

    fn heap_accounts(states: &[(u64, u64)]) -> Vec<HeapAccount> {
        let account = |(state, &(heap_bytes, accesses))| HeapAccount {
            state: state as u16,
            heap_bytes,
            accesses,
        };
        states.iter().enumerate().map(account).collect()
    }

    fn eviction(states: &[(u64, u64)], bytes: u64) -> Vec<(u16, u64)> {
        let mut accounts = Accounts::default();
        accounts.update(&heap_accounts(states), &[]);
        let plan = plan_eviction(&accounts, bytes);
        plan.iter().map(|step| (step.state, step.bytes)).collect()
    }

    #[test]
    fn equal_states_give_equal_shares() {
        let plan = eviction(&[(10 * MIB, 500); 4], 4 * MIB);
        assert_eq!(plan.len(), 4);
        assert!(
            plan.iter().all(|(_, bytes)| bytes.abs_diff(MIB) <= 1),
            "{plan:?}"
        );
    }

    #[test]
    fn large_and_rarely_used_states_give_first_and_most() {
        let plan = eviction(&[(10 * MIB, 9000), (10 * MIB, 0), (40 * MIB, 0)], 10 * MIB);
        assert_eq!(
            plan.iter().map(|step| step.0).collect::<Vec<_>>(),
            [2, 1, 0]
        );
        assert!(
            plan[0].1 > 3 * plan[1].1 && plan[1].1 > 10 * plan[2].1,
            "{plan:?}"
        );
        assert_eq!(plan.iter().map(|step| step.1).sum::<u64>(), 10 * MIB);
    }

    #[test]
    fn no_state_is_asked_for_more_than_it_has() {
        assert_eq!(
            eviction(&[(100, 0), (0, 7), (50, 0)], MIB),
            [(0, 100), (2, 50)]
        );
    }

    #[test]
    fn a_small_plan_touches_few_of_many_states() {
        assert_eq!(eviction(&vec![(MIB, 1); 32_768], MIB).len(), 64);
    }

    #[test]
    fn loading_starts_with_the_busiest_state_and_remembers_earlier_use() {
        let spilled = [0, 1, 2].map(|state| {
            (
                state,
                Size {
                    entries: 1,
                    bytes: 9,
                },
            )
        });
        let mut accounts = Accounts::default();
        accounts.update(
            &heap_accounts(&[(0, 0), (0, 0), (0, 100), (5, 999)]),
            &spilled,
        );
        accounts.update(
            &heap_accounts(&[(0, 0), (0, 10), (0, 0), (5, 999)]),
            &spilled,
        );

        assert_eq!(
            plan_load(&accounts),
            [2, 1, 0].map(|state| Step { state, bytes: 9 })
        );
    }
}
