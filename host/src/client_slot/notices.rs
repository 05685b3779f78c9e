//! Which of the changes in one guest's lot are worth telling, so that none floods the log.

use backswing_shared::Tick;
use backswing_shared::internal::rate_limit::TokenBucket;

use crate::events::Happening;
use crate::outbox::Outbox;

/// A guest is told that the cap is clamping its steps, or has stopped, after this many in a row.
const CLAMPING_STEPS: u32 = 30;

pub(super) struct Notices {
    name: String,
    allowed: TokenBucket,
    /// An outage drops steps on every tick, which would crowd out the other notices.
    allowed_for_drops: TokenBucket,
    announced_drops: u32,
    announced_rate: u32,
    /// What the guest was last told of the cap.
    is_clamping: bool,
    /// How many steps in a row have gone against that.
    contrary_steps: u32,
}

impl Notices {
    pub fn new(name: String, snapshot_rate: u32) -> Self {
        Self {
            name,
            allowed: TokenBucket::for_notices(),
            allowed_for_drops: TokenBucket::new(1, 1),
            announced_drops: 0,
            announced_rate: snapshot_rate,
            is_clamping: false,
            contrary_steps: 0,
        }
    }

    pub fn give(&mut self, tick: Tick, what: Happening, out: &mut Outbox) {
        if self.allowed.spend(tick.time(), 1) {
            out.notice(tick.time(), Some(&self.name), what);
        }
    }

    /// `dropped` counts all of the guest's dropped steps so far.
    pub fn note_drops(&mut self, tick: Tick, dropped: u32, out: &mut Outbox) {
        let count = dropped - self.announced_drops;
        if count > 0 && self.allowed_for_drops.spend(tick.time(), 1) {
            self.announced_drops = dropped;
            out.metrics.dropped_steps += u64::from(count);
            out.notice(
                tick.time(),
                Some(&self.name),
                Happening::StepsDropped { count },
            );
        }
    }

    pub fn note_rate(&mut self, tick: Tick, hz: u32, is_limited: bool, out: &mut Outbox) {
        // A narrow link's rate is always changing a little.
        let is_large = hz.abs_diff(self.announced_rate) * 3 > hz.max(self.announced_rate);
        if is_large || (hz != self.announced_rate && !is_limited) {
            out.metrics.rate_cuts += u64::from(hz < self.announced_rate);
            self.announced_rate = hz;
            self.give(tick, Happening::SnapshotRate { hz }, out);
        }
    }

    /// Returns whether the cap is clamping the guest's steps, if that is news to it.
    pub fn note_step(&mut self, is_clamped: bool) -> Option<bool> {
        if is_clamped == self.is_clamping {
            self.contrary_steps = 0;
            return None;
        }
        self.contrary_steps += 1;
        if self.contrary_steps < CLAMPING_STEPS {
            return None;
        }
        self.is_clamping = is_clamped;
        self.contrary_steps = 0;
        Some(is_clamped)
    }
}
