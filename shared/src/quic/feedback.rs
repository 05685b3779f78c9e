//! Hearing from quinn what became of our packets.
//!
//! quinn tells only its congestion controller. So ours keeps the window wide open, and takes notes
//! for the [path estimate](crate::rate_control), which does the backing off.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quinn_proto::RttEstimator;
use quinn_proto::congestion::{Controller, ControllerFactory};

use super::Instant;

/// Datagrams obey the congestion window, so one that shrinks on every random loss soon holds
/// snapshots for seconds. And a sender whose window is full can't even acknowledge, so that both
/// ends wait out a timer that keeps doubling. This one is never reached.
const WINDOW: u64 = 16 << 20;

/// quinn gives the round trip of an acknowledgement that was held for less than this without
/// taking the holding off, if that would bring it under the shortest so far.
const USUAL_HOLD: Duration = Duration::from_millis(35);

/// What has happened since the notes were last taken.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Notes {
    pub acked_bytes: usize,
    /// When the newest acknowledged packets left, and their size.
    pub newest: Option<(Instant, usize)>,
    pub lost_bytes: usize,
    /// If a packet was marked as congested, when the newest acknowledged one left.
    pub marked: Option<Instant>,
}

/// A controller, and a handle to its notes.
#[derive(Clone, Default)]
pub(super) struct Feedback(Arc<Mutex<Notes>>);

impl Feedback {
    /// That of a connection's present path. There is none where a test has put another controller.
    pub fn of(connection: &quinn_proto::Connection) -> Option<Self> {
        let controller = connection.congestion_state().clone_box().into_any();
        controller.downcast().ok().map(|feedback| *feedback)
    }

    pub fn take(&self) -> Notes {
        std::mem::take(&mut self.notes())
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The round trip of the newest acknowledged packet, without the time for which the other end held
/// its answer. `elapsed` is with that time.
///
/// quinn shows only the smoothed round trip, which each sample moves by an eighth of the difference
/// (RFC 9002, section 5.3). So the sample follows from the values `before` and `after`.
pub(super) fn latest_round_trip(
    [before, after]: [Duration; 2],
    shortest: Duration,
    elapsed: Duration,
) -> Duration {
    let sample = (after * 8).saturating_sub(before * 7).min(elapsed);
    let may_include_hold = elapsed - sample < Duration::from_micros(1);
    if may_include_hold && sample < shortest + USUAL_HOLD {
        shortest
    } else {
        sample
    }
}

impl ControllerFactory for Feedback {
    fn build(self: Arc<Self>, _now: Instant, _mtu: u16) -> Box<dyn Controller> {
        Box::new(Self::default())
    }
}

impl Controller for Feedback {
    fn on_ack(&mut self, _now: Instant, sent: Instant, bytes: u64, _: bool, _: &RttEstimator) {
        let mut notes = self.notes();
        notes.acked_bytes += bytes as usize;
        match &mut notes.newest {
            Some((newest, total)) if *newest == sent => *total += bytes as usize,
            Some((newest, _)) if *newest > sent => {}
            newest => *newest = Some((sent, bytes as usize)),
        }
    }

    fn on_congestion_event(&mut self, _now: Instant, sent: Instant, _: bool, lost_bytes: u64) {
        let mut notes = self.notes();
        if lost_bytes == 0 {
            notes.marked = Some(sent);
        }
        notes.lost_bytes += lost_bytes as usize;
    }

    fn on_mtu_update(&mut self, _mtu: u16) {}

    fn window(&self) -> u64 {
        WINDOW
    }

    fn initial_window(&self) -> u64 {
        WINDOW
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
