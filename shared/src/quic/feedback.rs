//! Hearing from quinn what became of our packets.
//!
//! quinn tells only its congestion controller. So ours keeps the window wide open, and takes notes
//! for the [path estimate](crate::rate_control), which does the backing off.

use std::any::Any;
use std::collections::VecDeque;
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

/// The times of no more unanswered transmissions than this are kept.
const MAX_DEPARTURES: usize = 4096;

/// What has happened since the notes were last taken.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Notes {
    pub acked_bytes: usize,
    /// When the newest of those packets left, and the size of all that left with it.
    newest_acked: Option<(Instant, usize)>,
    /// The same for the packet whose round trip quinn has measured, if it has. That may be a bare
    /// acknowledgement, which counts for no bytes.
    pub measured: Option<(Instant, usize)>,
    pub lost_bytes: usize,
    /// If a packet was marked as congested, when the newest acknowledged one left.
    pub marked: Option<Instant>,
}

#[derive(Default)]
struct State {
    notes: Notes,
    /// The last packet number of each unanswered transmission, and when it left.
    departures: VecDeque<(u64, Instant)>,
    largest_acked: Option<u64>,
}

/// A controller, and a handle to its notes.
#[derive(Clone, Default)]
pub(super) struct Feedback(Arc<Mutex<State>>);

impl Feedback {
    /// That of a connection's present path. There is none where a test has put another controller.
    pub fn of(connection: &quinn_proto::Connection) -> Option<Self> {
        let controller = connection.congestion_state().clone_box().into_any();
        controller.downcast().ok().map(|feedback| *feedback)
    }

    pub fn take(&self) -> Notes {
        std::mem::take(&mut self.lock().notes)
    }

    /// Each stage of the handshake numbers its packets afresh.
    pub fn restart_numbers(&self) {
        self.lock().largest_acked = None;
    }

    fn lock(&self) -> MutexGuard<'_, State> {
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
    fn on_sent(&mut self, now: Instant, _bytes: u64, last_packet_number: u64) {
        let departures = &mut self.lock().departures;
        // What is left of a handshake has numbers of its own.
        let is_of_handshake = |(number, _): &mut (u64, Instant)| *number >= last_packet_number;
        while departures.pop_back_if(is_of_handshake).is_some() {}
        if departures.len() == MAX_DEPARTURES {
            departures.pop_front();
        }
        departures.push_back((last_packet_number, now));
    }

    fn on_ack(&mut self, _now: Instant, sent: Instant, bytes: u64, _: bool, _: &RttEstimator) {
        let notes = &mut self.lock().notes;
        notes.acked_bytes += bytes as usize;
        match &mut notes.newest_acked {
            Some((newest, total)) if *newest == sent => *total += bytes as usize,
            Some((newest, _)) if *newest > sent => {}
            newest => *newest = Some((sent, bytes as usize)),
        }
    }

    fn on_end_acks(&mut self, _now: Instant, _in_flight: u64, _: bool, largest_acked: Option<u64>) {
        let state = &mut *self.lock();
        let Some(largest) = largest_acked.filter(|_| largest_acked > state.largest_acked) else {
            return;
        };
        state.largest_acked = largest_acked;
        let is_passed = |(last, _): &mut (u64, Instant)| *last < largest;
        while state.departures.pop_front_if(is_passed).is_some() {}
        if let (Some(&(_, sent)), Some((newest, bytes))) =
            (state.departures.front(), state.notes.newest_acked)
        {
            state.notes.measured = Some((sent, if newest == sent { bytes } else { 0 }));
        }
    }

    fn on_congestion_event(&mut self, _now: Instant, sent: Instant, _: bool, lost_bytes: u64) {
        let notes = &mut self.lock().notes;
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
