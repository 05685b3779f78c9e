//! Telling a link that drops what it can't carry from a radio that drops at random.

use super::FULL_PACKET;
use crate::Span;

/// Loss is judged in batches of at least this many acknowledgements, over at least this long.
const BATCH_ACKS: u32 = 15;
const BATCH_TIME: Span = Span::ms(700);

/// More than any radio link that is still playable loses for long.
const HEAVY: f64 = 0.45;

/// Each batch moves the background by this share of the difference.
const BACKGROUND_GAIN: f64 = 0.25;

/// A surge is this many more full packets lost than the usual share explains.
const SURGE_BYTES: f64 = 6.0 * FULL_PACKET;
/// The usual share is that of about this many of the latest bytes.
/// A new path is supposed to be a poor one.
const USUAL_OVER_BYTES: f64 = 200.0 * FULL_PACKET;
const FIRST_USUAL_SHARE: f64 = 0.2;
const FIRST_USUAL_BYTES: f64 = 20.0 * FULL_PACKET;

/// Bytes that arrived and bytes that didn't, since some moment.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub arrived: usize,
    pub lost: usize,
}

impl Tally {
    pub fn lost_share(self) -> f64 {
        self.lost as f64 / (self.arrived + self.lost).max(1) as f64
    }
}

/// A cumulative sum (CUSUM) that notices when loss rises above what has been usual.
struct Surge {
    usual_share: f64,
    usual_bytes: f64,
    excess: f64,
}

impl Default for Surge {
    fn default() -> Self {
        Self {
            usual_share: FIRST_USUAL_SHARE,
            usual_bytes: FIRST_USUAL_BYTES,
            excess: 0.0,
        }
    }
}

impl Surge {
    fn add(&mut self, bytes: usize, were_lost: bool) {
        let (bytes, share) = (bytes as f64, f64::from(u8::from(were_lost)));
        let allowed = 1.5 * self.usual_share + 0.04;
        self.excess = (self.excess + bytes * (share - allowed)).clamp(0.0, 2.0 * SURGE_BYTES);
        if self.excess < SURGE_BYTES {
            self.usual_bytes = (self.usual_bytes + bytes).min(USUAL_OVER_BYTES);
            self.usual_share += (share - self.usual_share) * (bytes / self.usual_bytes).min(1.0);
        }
    }
}

#[derive(Default)]
pub(super) struct LossWatch {
    surge: Surge,
    batch: Tally,
    batch_start: Span,
    batch_acks: u32,
    batch_met_a_queue: bool,
    heavy_batches: u32,
    background: f64,
}

impl LossWatch {
    pub fn handle_loss(&mut self, bytes: usize) {
        self.batch.lost += bytes;
        self.surge.add(bytes, true);
    }

    pub fn handle_acknowledged(&mut self, bytes: usize) {
        self.batch.arrived += bytes;
        self.surge.add(bytes, false);
    }

    pub fn handle_round_trip(&mut self, now: Span, met_a_queue: bool) {
        self.batch_acks += 1;
        self.batch_met_a_queue |= met_a_queue;
        if self.batch_acks < BATCH_ACKS || now - self.batch_start < BATCH_TIME {
            return;
        }
        let share = self.batch.lost_share();
        if share >= HEAVY {
            self.heavy_batches += 1;
        } else {
            self.heavy_batches = 0;
            if !self.batch_met_a_queue {
                self.background += (share - self.background) * BACKGROUND_GAIN;
            }
        }
        self.start_batch(now);
    }

    /// Whether so much has been lost for so long that it can be neither chance nor one outage.
    pub fn is_heavy(&self) -> bool {
        self.heavy_batches >= 3
    }

    /// Whether more is being lost than a moment ago. A queue too short to see gives no other sign.
    pub fn has_surged(&self) -> bool {
        self.surge.excess >= SURGE_BYTES
    }

    /// The share that is lost when there is no queue.
    pub fn background(&self) -> f64 {
        self.background
    }

    /// The rate has changed, so what was lost before says nothing.
    pub fn restart(&mut self, now: Span) {
        self.heavy_batches = 0;
        self.surge.excess = 0.0;
        self.start_batch(now);
    }

    fn start_batch(&mut self, now: Span) {
        self.batch = Tally::default();
        self.batch_start = now;
        self.batch_acks = 0;
        self.batch_met_a_queue = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether loss counts as heavy, after batches in which so many of 50 packets arrived.
    fn is_heavy_after(batches: &[usize]) -> bool {
        let mut watch = LossWatch::default();
        for (number, &arrived) in (1..).zip(batches) {
            watch.handle_acknowledged(arrived * 1000);
            watch.handle_loss((50 - arrived) * 1000);
            for _ in 0..BATCH_ACKS {
                watch.handle_round_trip(BATCH_TIME * number, false);
            }
        }
        watch.is_heavy()
    }

    #[test]
    fn only_lasting_heavy_loss_counts() {
        assert!(!is_heavy_after(&[35, 0, 35, 0, 35, 0]));
        assert!(!is_heavy_after(&[35; 10]));
        assert!(!is_heavy_after(&[20, 20]));
        assert!(is_heavy_after(&[20, 20, 20]));
    }
}
