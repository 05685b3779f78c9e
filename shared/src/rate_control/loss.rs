//! Telling a link that drops what it can't carry from a radio that drops at random.

use crate::Span;

/// Loss is judged in batches of at least this many acknowledgements, over at least this long.
const BATCH_ACKS: u32 = 15;
const BATCH_TIME: Span = Span::ms(700);

/// More than any radio link that is still playable loses for long.
const HEAVY: f64 = 0.45;

/// Each batch moves the background by this share of the difference.
const BACKGROUND_GAIN: f64 = 0.25;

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

#[derive(Default)]
pub(super) struct LossWatch {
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
    }

    pub fn handle_acknowledged(&mut self, bytes: usize) {
        self.batch.arrived += bytes;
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

    /// The share that is lost when there is no queue.
    pub fn background(&self) -> f64 {
        self.background
    }

    /// The rate has changed, so what was lost before says nothing.
    pub fn restart(&mut self, now: Span) {
        self.heavy_batches = 0;
        self.start_batch(now);
    }

    fn start_batch(&mut self, now: Span) {
        self.batch = Tally::default();
        self.batch_start = now;
        self.batch_acks = 0;
        self.batch_met_a_queue = false;
    }
}
