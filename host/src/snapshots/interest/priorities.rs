//! Priorities: choosing what a guest goes without, when its link can't carry all that is in sight.
//!
//! Updating the far entities less often would draw them wrongly, and the host would have to judge
//! against those errors. So a guest sees fewer entities, and sees each of those exactly. Their
//! number follows the size of its snapshots: it is cut when they stay over the budget, and it
//! grows while there is room.
//!
//! With 1,000 in sight, snapshots take 1,200 bytes, and the link has room for 400. The nearest 280
//! are kept. Another must rank among the first 245 to get in, so that two don't keep swapping.

use std::cmp::Reverse;

use backswing_shared::internal::wire::MAX_SNAPSHOT_BYTES;
use backswing_shared::{Id, MAX_ENTITIES, Tick};

/// No link is so narrow that its guest sees fewer, so feigning one hides from little.
const FEWEST: usize = 24;

/// About what an entity costs as it comes into sight.
const ENTRY_BYTES: usize = 14;

/// Any link's budget, with room for a snapshot to overshoot it.
const LARGEST_BUDGET: usize = MAX_SNAPSHOT_BYTES / 4 * 3;

/// A burst of spawns is over a budget for about a round trip, and no reason to cut.
const PATIENCE_TICKS: u32 = 30;

/// A snapshot that has been coded for a guest.
pub(crate) struct Coded {
    pub tick: Tick,
    /// What it was coded against.
    pub base: Option<Tick>,
    pub bytes: usize,
    /// The most that it should have taken, if the link has shown a limit.
    pub budget: Option<usize>,
}

pub(super) struct EntityBudget {
    /// The most entities that the guest may see.
    capacity: usize,
    /// How many more may come into sight before the next snapshot is sent.
    entries: usize,
    /// How many it sees, and whether more were in sight.
    seen: usize,
    has_left_out: bool,
    over_budget_since: Option<Tick>,
    last_cut: Option<Tick>,
}

impl EntityBudget {
    pub fn new() -> Self {
        Self {
            capacity: MAX_ENTITIES,
            entries: MAX_ENTITIES,
            seen: 0,
            has_left_out: false,
            over_budget_since: None,
            last_cut: None,
        }
    }

    /// Leaves in `in_sight` only what the guest will get. That is in order of id, and `was_seen` is
    /// asked in the same order.
    pub fn thin_out<T: Copy>(
        &mut self,
        in_sight: &mut Vec<(Id, T)>,
        mut was_seen: impl FnMut(Id) -> bool,
        priority: impl Fn(T) -> i64,
    ) {
        let count = in_sight.len();
        let is_crowded = count > self.capacity;
        (self.seen, self.has_left_out) = (count, false);
        if !is_crowded && self.entries == MAX_ENTITIES {
            return;
        }
        let mut is_kept: Vec<bool> = in_sight.iter().map(|&(id, _)| was_seen(id)).collect();
        let known = is_kept.iter().filter(|&&was_seen| was_seen).count();
        if !is_crowded && count - known <= self.entries {
            self.entries -= count - known;
            return;
        }

        let ranks = in_sight
            .iter()
            .map(|&(_, entity)| Reverse(priority(entity)));
        let mut ranked: Vec<_> = ranks.zip(0..).collect();
        let mut worst_entry = self.capacity;
        if is_crowded {
            ranked.select_nth_unstable(self.capacity);
            for (_, index) in ranked.drain(self.capacity..) {
                is_kept[index] = false;
            }
            worst_entry -= self.capacity / 8;
        }
        ranked.sort_unstable();
        for (rank, (_, index)) in ranked.into_iter().take(worst_entry).enumerate() {
            // What matters more than most of the picture doesn't wait its turn.
            let is_urgent = rank < FEWEST.max(known / 2);
            if !is_kept[index] && (is_urgent || self.entries > 0) {
                is_kept[index] = true;
                self.entries = self.entries.saturating_sub(1);
            }
        }
        let mut is_kept = is_kept.into_iter();
        in_sight.retain(|_| is_kept.next() == Some(true));
        (self.seen, self.has_left_out) = (in_sight.len(), true);
    }

    /// Steers towards the budget, and says whether there is still anything to cut.
    pub fn handle_coded(&mut self, coded: &Coded) -> bool {
        let budget = coded.budget.unwrap_or(usize::MAX).min(LARGEST_BUDGET);
        // Aiming short of the budget leaves a band in which nothing changes.
        let aim = budget - budget / 6;
        let room = aim.saturating_sub(coded.bytes) / ENTRY_BYTES;
        let is_unlimited = coded.budget.is_none() && self.capacity == MAX_ENTITIES;
        self.entries = if is_unlimited {
            MAX_ENTITIES
        } else {
            room.min(MAX_ENTITIES - 1)
        };

        if coded.bytes <= budget {
            self.over_budget_since = None;
            if self.has_left_out {
                let wanted = (self.seen + room) * 8 / 7;
                self.capacity = wanted.clamp(self.capacity, self.capacity + room);
            } else {
                self.capacity += room;
            }
            self.capacity = self.capacity.min(MAX_ENTITIES);
            return true;
        }
        let since = *self.over_budget_since.get_or_insert(coded.tick);
        // Until the guest confirms a cut, each snapshot pays for listing what went.
        let has_last_cut_shown = coded.base.is_none() || coded.base >= self.last_cut;
        let has_lasted = coded.tick.since(since) >= PATIENCE_TICKS && has_last_cut_shown;
        if has_lasted || coded.bytes > MAX_SNAPSHOT_BYTES {
            self.capacity = (self.seen * aim / coded.bytes).max(FEWEST);
            self.last_cut = Some(coded.tick);
            self.over_budget_since = None;
        }
        self.seen > FEWEST
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a guest sees in each of 300 snapshots.
    /// The lowest ids matter most, give or take a wobble.
    fn play(in_sight: u32, budget: impl Fn(u32) -> Option<usize>) -> Vec<Vec<u32>> {
        let mut entity_budget = EntityBudget::new();
        let mut seen = vec![Vec::new()];
        for tick in (2..=600).step_by(2) {
            let last: &Vec<u32> = &seen[seen.len() - 1];
            let mut entities = Vec::from_iter((0..in_sight).map(|id| (Id(id), id)));
            let was_seen = |id: Id| last.binary_search(&id.0).is_ok();
            let wobble = |id: u32| (id * 7 + tick) % 10;
            entity_budget.thin_out(&mut entities, was_seen, |id| -i64::from(id + wobble(id)));
            let entered = entities.iter().filter(|(id, _)| !was_seen(*id)).count();
            entity_budget.handle_coded(&Coded {
                tick: Tick(tick),
                base: Some(Tick(tick - 2)),
                bytes: entities.len() * 6 / 5 + entered * ENTRY_BYTES,
                budget: budget(tick),
            });
            seen.push(entities.into_iter().map(|(_, id)| id).collect());
        }
        seen
    }

    #[test]
    fn the_first_are_kept_within_the_budget_and_none_flickers() {
        let seen = play(1000, |_| Some(400));
        assert!(
            (240..=333).contains(&seen[100].len()),
            "{}",
            seen[100].len()
        );
        assert!(seen[100].starts_with(&Vec::from_iter(0..230)));
        assert!(seen[100..].iter().all(|later| *later == seen[100]));
    }

    #[test]
    fn everything_comes_back_when_the_link_does() {
        let seen = play(1000, |tick| (tick < 200).then_some(100));
        assert!(seen[90].len() < 100);
        assert_eq!(seen[110].len(), 1000);
    }

    #[test]
    fn no_more_are_seen_than_a_snapshot_holds() {
        let seen = play(6000, |_| None);
        assert!((3500..=MAX_ENTITIES).contains(&seen[300].len()));
    }
}
