//! When a run of slow round trips means a queue of our own making.
//!
//! A false alarm on an open path would slow a game that fits, so there the evidence must be what
//! jitter, stalls and new routes can't imitate. A false alarm in a probe costs only the probe, so
//! there the first sign will do.

use super::run::Run;
use crate::Span;

pub(super) struct Trigger {
    /// How long a wait counts as slow, beyond the path's jitter.
    pub tolerance: Span,
    pub lasts: Span,
    pub acks: u32,
    /// How much of the queue must be ours, in bytes. A small flow can't have made a long one.
    own_bytes: f64,
    /// How much it must have grown, and in how many steps, unless it is overflowing.
    growth: Span,
    new_highs: u32,
}

/// It lasts longer than a stall each way, back to back.
pub(super) const WHEN_OPEN: Trigger = Trigger {
    tolerance: Span::ms(8),
    lasts: Span::ms(450),
    acks: 3,
    own_bytes: 1500.0,
    growth: Span::ms(60),
    new_highs: 6,
};
pub(super) const WHEN_HOLDING: Trigger = Trigger {
    tolerance: Span::ms(20),
    lasts: Span::ms(280),
    acks: 3,
    own_bytes: 0.0,
    growth: Span::ZERO,
    new_highs: 0,
};
pub(super) const WHEN_PROBING: Trigger = Trigger {
    tolerance: Span::ms(6),
    lasts: Span::ms(30),
    acks: 2,
    own_bytes: 0.0,
    growth: Span::ZERO,
    new_highs: 1,
};

/// This many waits, each longer than the last, over this long, can be nothing but a queue that is
/// filling. There is no need to wait any longer.
const STEADY_RISES: u32 = 5;
const STEADY_FOR: Span = Span::ms(180);

/// A queue is overflowing if it holds this much of ours, and loses this share more than usual.
const OVERFLOW_BYTES: f64 = 3000.0;
const OVERFLOW_LOSS: f64 = 0.02;

/// What all our connections in the queue are doing.
pub(super) struct Load {
    /// In bytes a second.
    pub sent: f64,
    pub arriving: f64,
    /// The share that is lost when there is no queue.
    pub background_loss: f64,
}

impl Trigger {
    /// `load` is asked for only if the run is long enough to matter.
    pub fn is_pulled_by(&self, run: &Run, load: impl FnOnce() -> Load) -> bool {
        let is_steady = run.rises >= STEADY_RISES && run.lasted >= STEADY_FOR;
        if !is_steady && (run.lasted < self.lasts || run.acks < self.acks) {
            return false;
        }
        let load = load();
        if is_steady {
            // A queue that is still filling holds more by now than the last round trip showed.
            return run.wait >= self.growth && run.wait.as_secs() * load.sent >= self.own_bytes;
        }
        let own_bytes = run.wait.as_secs() * load.arriving;
        let has_grown = run.growth() >= self.growth && run.new_highs >= self.new_highs;
        let is_losing = run.tally.lost_share() > 1.5 * load.background_loss + OVERFLOW_LOSS;
        has_grown && own_bytes >= self.own_bytes || is_losing && own_bytes >= OVERFLOW_BYTES
    }
}
