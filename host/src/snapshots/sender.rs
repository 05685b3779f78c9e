//! The snapshot sender: when one guest's snapshots go, what they are coded against, and what came
//! of them.
//!
//! A snapshot in datagrams counts only if they all arrive. One with no fresh baseline is the
//! largest, and is needed when the link is at its worst: at 15 % loss, 26 datagrams all arrive one
//! time in 70. So that one is a *keyframe*: it goes on the reliable channel, part by part as the
//! budget allows, and the snapshots that follow are coded against it without waiting to hear.

use std::collections::VecDeque;

use backswing_shared::internal::interpolation::KEPT_TICKS;
use backswing_shared::internal::rate_control::{Budget, PACKET_OVERHEAD};
use backswing_shared::internal::wire::{
    Ack, MAX_DATAGRAM, Malformed, ToGuest, count_parts, pack, split_snapshot,
};
use backswing_shared::{Channel, Game, HostTime, Span, TICKS_PER_SECOND, Tick};
use bytes::Bytes;

use super::ack_estimate::{AckEstimate, Confirmed};
use crate::send_queue::SendQueue;

/// A baseline is given up a second before the guest would forget it.
const OLDEST_BASELINE: u32 = KEPT_TICKS - TICKS_PER_SECOND;

/// A baseline that is this much older than a round trip shows that datagrams aren't
/// getting through.
const STALE_BASELINE: Span = Span::ms(700);

/// Each sample moves the round trip by one part in this many, as in TCP.
/// The same goes for the size.
const SMOOTHING: i64 = 8;

/// The fewest snapshots a second that keep a picture moving.
const SLOWEST_RATE: u32 = 5;

/// A game with priorities would rather leave entities out than get fewer snapshots than this.
const PRIORITISED_RATE: u32 = 15;

/// A guest that has been silent for this long gets the slowest rate, until anything arrives.
const SILENCE: Span = Span::ms(1000);

/// A new guest can't be heard from until a round trip has passed, and this allows for a long one.
const FIRST_ANSWER: Span = Span::ms(2000);

pub(crate) struct SnapshotSender {
    full_rate: u32,
    /// False only in tests of what happens without rate control.
    is_controlled: bool,
    /// Until the transport shows that it has a better one.
    own_estimate: Option<Box<AckEstimate>>,
    sent: VecDeque<Sent>,
    sent_count: u32,
    usual_bytes: usize,
    /// The two newest snapshots that the guest has confirmed, newest first.
    confirmed: [Option<Tick>; 2],
    /// How many had been sent, and how many had arrived, as of the newest acknowledgement.
    counts_then: (u32, u8),
    keyframe: Option<Keyframe>,
    round_trip: Option<Span>,
    buffer: Span,
    last_heard: HostTime,
}

#[derive(Clone, Copy)]
struct Sent {
    tick: Tick,
    at: HostTime,
    /// From 1.
    number: u32,
    parts: usize,
    bytes: usize,
    is_keyframe: bool,
}

/// The latest snapshot to go by the reliable channel.
struct Keyframe {
    tick: Tick,
    unsent: VecDeque<Bytes>,
    /// When its last part left, or the guest said that it had come.
    fresh_at: HostTime,
    has_arrived: bool,
}

impl SnapshotSender {
    pub fn new(full_rate: u32, is_controlled: bool, now: HostTime) -> Self {
        Self {
            full_rate,
            is_controlled,
            own_estimate: Some(Box::new(AckEstimate::new(now))),
            sent: VecDeque::new(),
            sent_count: 0,
            usual_bytes: 0,
            confirmed: [None; 2],
            counts_then: (0, 0),
            keyframe: None,
            round_trip: None,
            buffer: Span::ZERO,
            last_heard: now + FIRST_ANSWER,
        }
    }

    /// The smoothed round trip.
    pub fn round_trip(&self) -> Span {
        self.round_trip.unwrap_or_default()
    }

    /// The playout buffer, as the guest reports it.
    pub fn buffer(&self) -> Span {
        self.buffer
    }

    /// About how many snapshots a second the guest gets.
    pub fn rate(&self, now: HostTime, queue: &SendQueue) -> u32 {
        let most = self.highest_rate(now);
        if !queue.budget().is_limit {
            return most;
        }
        let affordable = queue.snapshot_rate() / self.usual_bytes.max(1) as f64;
        (affordable.round() as u32).clamp(1, most)
    }

    /// The bytes that one snapshot may take, if enough of them are to go. There is no limit unless
    /// the link has shown one.
    pub fn snapshot_budget(&self, queue: &SendQueue) -> Option<usize> {
        let rate = self.full_rate.min(PRIORITISED_RATE);
        let bytes = (queue.snapshot_rate() / f64::from(rate)) as usize;
        queue
            .budget()
            .is_limit
            .then(|| bytes.saturating_sub(PACKET_OVERHEAD))
    }

    /// Starts a tick: brings the budget up to date, and sends more of a keyframe.
    pub fn begin_tick(&mut self, now: HostTime, queue: &mut SendQueue, send: impl FnMut(Bytes)) {
        queue.set_least_rate(f64::from(SLOWEST_RATE) * self.usual_bytes as f64);
        if queue.is_measured {
            self.own_estimate = None;
        }
        if !self.is_controlled {
            queue.update_budget(now.since_start(), |_| Budget::UNLIMITED);
        } else if let Some(estimate) = &mut self.own_estimate {
            queue.update_budget(now.since_start(), |demand| estimate.budget(now, demand));
        }
        self.send_keyframe_parts(now, queue, send);
    }

    /// Whether to make a snapshot of `tick`. Guests at one rate are due on the same ticks, so that
    /// they can share the coding.
    pub fn is_due(&mut self, now: HostTime, tick: Tick, queue: &mut SendQueue) -> bool {
        if queue.is_held_by_barrier() {
            self.last_heard = now + FIRST_ANSWER;
            return false;
        }
        let rate = u64::from(self.highest_rate(tick.time()));
        let slot = |of: Tick| u64::from(of.0) * rate / u64::from(TICKS_PER_SECOND);
        let is_time = self
            .sent
            .back()
            .is_none_or(|last| slot(tick) > slot(last.tick));
        let is_waiting_for_keyframe = self.keyframe.as_ref().is_some_and(|keyframe| {
            // Nothing goes behind the first, because the guest sets its clock by what comes next.
            let may_be_followed = self.confirmed[0].is_some() && !self.is_stale(now);
            !keyframe.unsent.is_empty() || (!keyframe.has_arrived && !may_be_followed)
        });
        is_time && !is_waiting_for_keyframe && queue.has_room_for_snapshot()
    }

    /// What to code the snapshot of `tick` against: the base, and an older one.
    pub fn baselines(&self, tick: Tick) -> [Option<Tick>; 2] {
        let [newest, older] = self.confirmed;
        let baselines = match &self.keyframe {
            Some(keyframe) if Some(keyframe.tick) > newest => [Some(keyframe.tick), newest],
            _ => [newest, older],
        };
        baselines.map(|base| base.filter(|&base| tick.since(base) <= OLDEST_BASELINE))
    }

    /// Sends a snapshot that was [due](Self::is_due), by whichever channel suits it.
    pub fn send<G: Game>(
        &mut self,
        now: HostTime,
        tick: Tick,
        snapshot: &[u8],
        queue: &mut SendQueue,
        mut send: impl FnMut(Channel, Bytes),
    ) {
        let is_keyframe = match count_parts(snapshot, queue.max_datagram) {
            Some(count) => count > 1 && self.is_stale(now),
            // Too large for this transport's datagrams.
            None => true,
        };
        if is_keyframe && queue.budget().is_blocked {
            return;
        }
        let part_bytes = if is_keyframe {
            MAX_DATAGRAM
        } else {
            queue.max_datagram
        };
        let parts = split_snapshot(tick, snapshot, part_bytes);
        let part_count = parts.len();
        let bytes = snapshot.len() + part_count * PACKET_OVERHEAD;
        self.note_sent(Sent {
            tick,
            at: now,
            number: self.sent_count + 1,
            parts: part_count,
            bytes,
            is_keyframe,
        });
        if is_keyframe {
            let as_message = |part: Bytes| pack(&ToGuest::<G>::KeyframePart(part.into()));
            self.keyframe = Some(Keyframe {
                tick,
                unsent: parts.map(as_message).collect(),
                fresh_at: now,
                has_arrived: false,
            });
            self.send_keyframe_parts(now, queue, |part| send(Channel::Reliable, part));
            return;
        }
        for part in parts {
            queue.spend(Channel::Datagram, part.len());
            send(Channel::Datagram, part);
        }
    }

    /// The oldest snapshot that a later one may yet be coded against.
    pub fn oldest_baseline(&self) -> Tick {
        self.confirmed[1].or(self.confirmed[0]).unwrap_or_default()
    }

    pub fn sent_count(&self) -> u32 {
        self.sent_count
    }

    pub fn was_sent(&self, tick: Tick) -> bool {
        self.find(tick).is_some()
    }

    /// The guest says that it has the whole of the keyframe of `tick`.
    pub fn handle_keyframe_arrived(&mut self, now: HostTime, tick: Tick) -> Result<(), Malformed> {
        self.last_heard = self.last_heard.max(now);
        match &mut self.keyframe {
            Some(keyframe) if keyframe.tick == tick && keyframe.unsent.is_empty() => {
                keyframe.has_arrived = true;
                keyframe.fresh_at = now;
                Ok(())
            }
            Some(keyframe) if keyframe.tick > tick => Ok(()),
            _ => Err(Malformed(
                "an acknowledgement of a keyframe that was never sent",
            )),
        }
    }

    pub fn handle_ack(&mut self, now: HostTime, ack: &Ack) -> Result<(), Malformed> {
        self.last_heard = now;
        let is_forgotten = |last: &Sent| last.tick.since(ack.newest) > KEPT_TICKS;
        if Some(ack.newest) <= self.confirmed[0] || self.sent.back().is_some_and(is_forgotten) {
            return Ok(());
        }
        let sent = self.find(ack.newest).ok_or(Malformed(
            "an acknowledgement of a snapshot that was never sent",
        ))?;
        self.confirmed = [Some(sent.tick), self.confirmed[0]];
        self.buffer = ack.buffer;
        if let Some(keyframe) = &mut self.keyframe {
            keyframe.has_arrived |= sent.tick >= keyframe.tick;
        }
        let (sent_then, arrived_then) = self.counts_then;
        self.counts_then = (sent.number, ack.count);
        if sent.is_keyframe {
            // Its parts may have been sent many times over, so it says nothing of the path.
            return Ok(());
        }

        let trip = (now - sent.at - ack.held).max(Span::ZERO);
        let smoothed = self.round_trip.unwrap_or(trip);
        self.round_trip = Some(smoothed + (trip - smoothed) / SMOOTHING);
        if let Some(estimate) = &mut self.own_estimate {
            let confirmed = Confirmed {
                sent_at: sent.at,
                bytes: sent.bytes,
                parts: sent.parts,
                round_trip: trip,
                sent: sent.number - sent_then,
                arrived: (ack.count.wrapping_sub(arrived_then) % Ack::COUNT_WRAPS_AT).into(),
            };
            estimate.handle_confirmed(now, &confirmed);
        }
        Ok(())
    }

    fn highest_rate(&self, now: HostTime) -> u32 {
        if self.is_controlled && now - self.last_heard > SILENCE {
            self.full_rate.min(SLOWEST_RATE)
        } else {
            self.full_rate
        }
    }

    /// Whether no snapshot is known, or expected, to have arrived lately.
    fn is_stale(&self, now: HostTime) -> bool {
        let confirmed = self.confirmed[0].map(Tick::time);
        let keyframe = self.keyframe.as_ref().map(|keyframe| keyframe.fresh_at);
        let interval = Span::ticks(TICKS_PER_SECOND / self.full_rate);
        confirmed
            .max(keyframe)
            .is_none_or(|at| now - at > STALE_BASELINE + self.round_trip() + interval)
    }

    fn send_keyframe_parts(
        &mut self,
        now: HostTime,
        queue: &mut SendQueue,
        mut send: impl FnMut(Bytes),
    ) {
        let Some(keyframe) = &mut self.keyframe else {
            return;
        };
        while !keyframe.unsent.is_empty()
            && !queue.budget().is_blocked
            && (!queue.is_measured || queue.has_room_for_snapshot())
            && let Some(part) = keyframe.unsent.pop_front()
        {
            queue.spend(Channel::Reliable, part.len());
            keyframe.fresh_at = now;
            send(part);
        }
    }

    fn note_sent(&mut self, sent: Sent) {
        self.sent_count = sent.number;
        self.sent.push_back(sent);
        let is_too_old = |old: &mut Sent| sent.tick.since(old.tick) > KEPT_TICKS;
        while self.sent.pop_front_if(is_too_old).is_some() {}
        if !sent.is_keyframe {
            let usual = self.usual_bytes as i64;
            let change = sent.bytes as i64 - usual;
            let smoothing = if usual == 0 { 1 } else { SMOOTHING };
            self.usual_bytes = (usual + change / smoothing) as usize;
        }
        if let Some(estimate) = &mut self.own_estimate {
            estimate.handle_sent(sent.at, sent.bytes);
        }
    }

    fn find(&self, tick: Tick) -> Option<Sent> {
        // Nearly always one of the last few. A binary search would miss the cache at every probe.
        self.sent
            .iter()
            .rfind(|sent| sent.tick <= tick)
            .filter(|sent| sent.tick == tick)
            .copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn silence_slows_it_only_while_it_lasts() {
        let mut sender = SnapshotSender::new(30, true, HostTime::START);
        sender.note_sent(Sent {
            tick: Tick(0),
            at: HostTime::START,
            number: 1,
            parts: 1,
            bytes: 100,
            is_keyframe: false,
        });
        let (later, queue) = (HostTime::START + Span::ms(5000), SendQueue::new());
        assert_eq!(sender.rate(later, &queue), 5);
        sender.handle_ack(later, &Ack::default()).unwrap();
        assert_eq!(sender.rate(later, &queue), 30);
    }
}
