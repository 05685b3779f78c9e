//! Input redundancy: sending steps so that a lost packet costs as little time as possible.
//!
//! Asking for a lost step again would take a round trip. So every packet repeats steps that earlier
//! ones carried. Under `dual`, packets hold steps 0 to 5, 2 to 7, 4 to 9, and so on, and each is
//! sent again on the reliable stream one step later. If the host says that it has a gap all the
//! same, datagrams go back as far as that until it is filled.
//!
//! Repeats are the first thing to go when the uplink is narrow. Otherwise a late answer would mean
//! more repeats, a longer queue, and a later answer still.

use std::collections::VecDeque;
use std::ops::Range;

use backswing_shared::internal::rate_control::{Budget, Credit, Demand, PACKET_OVERHEAD};
use backswing_shared::internal::settings::exhaustive::InputScheme;
use backswing_shared::internal::wire::{
    Ack, InputPacket, MAX_DATAGRAM, MAX_MESSAGE_UP, MAX_STEPS_PER_PACKET, StampedInput, ToHost,
    check_size, pack,
};
use backswing_shared::{Channel, Data, Span, Step, TooLarge};
use bytes::Bytes;

use crate::ack_phase::AckPhase;
use crate::events::GuestEvent;
use crate::outbox::{Outbox, push_bounded};

/// New steps in each packet, at 30 packets a second.
const NEW_STEPS: u32 = 2;
/// All the steps in each: two lost packets in a row lose none.
const STEPS_IN_A_PACKET: u32 = 6;

/// Under `unacked`, a step that has been in several packets is missing only after an outage. So
/// with more unconfirmed than this, as on a far link, only one packet in a few has them all.
const USUAL_REACH: u32 = 12;
const LONG_REACH_EVERY: u32 = 4;

/// However small the budget, no more new steps than this wait for a packet.
const MOST_HELD: u32 = 3;
/// The budget of so many steps may be saved up, for a packet that reaches far back.
const SAVED_STEPS: u32 = 3;
/// What a guest needs to play at all, in bytes a second.
const LEAST_RATE: f64 = 2000.0;

/// Snapshots that are this late show that the downlink is what is slow.
const LATE_DOWNLINK: Span = Span::ms(120);

pub(crate) struct InputSender<Input> {
    scheme: InputScheme,
    staggered: bool,
    max_datagram: usize,
    /// The latest steps, up to `next`.
    recent: VecDeque<StampedInput<Input>>,
    next: Step,
    first_unsent: Step,
    /// The first step that the host has yet to play, and whether later ones are waiting for it.
    first_unconfirmed: Step,
    host_has_gap: bool,
    has_reported_size: bool,
    phase: AckPhase,
    /// The reliable copy of the last datagram. Sent together, the two would share one UDP packet
    /// and be lost together, so it waits for the next step.
    copy: Option<Bytes>,
    /// Whether that is the only way by which its steps go.
    copy_is_needed: bool,
    /// What is left of the budget, while the uplink has shown a limit.
    credit: Option<Credit>,
    wants_more: bool,
}

impl<Input: Data> InputSender<Input> {
    pub fn new(scheme: InputScheme, staggered: bool, first: Step) -> Self {
        Self {
            scheme,
            staggered,
            max_datagram: MAX_DATAGRAM,
            recent: VecDeque::new(),
            next: first,
            first_unsent: first,
            first_unconfirmed: first,
            host_has_gap: false,
            has_reported_size: false,
            phase: AckPhase::default(),
            copy: None,
            copy_is_needed: false,
            credit: None,
            wants_more: false,
        }
    }

    pub fn with_max_datagram(self, max_datagram: usize) -> Self {
        Self {
            max_datagram,
            ..self
        }
    }

    pub fn push(&mut self, step: StampedInput<Input>) {
        push_bounded(&mut self.recent, step, MAX_STEPS_PER_PACKET);
        self.next = self.next.plus(1);
    }

    /// Takes what the newest snapshot says of our steps.
    pub fn handle_host(&mut self, first_unconfirmed: Step, has_gap: bool) {
        self.first_unconfirmed = first_unconfirmed;
        self.host_has_gap = has_gap;
    }

    /// Says what has been wanted since the last call, and takes the budget that `estimate` gives.
    /// `lateness` is that of the newest snapshot.
    pub fn update_budget(
        &mut self,
        now: Span,
        lateness: Span,
        estimate: impl FnOnce(Demand) -> Budget,
    ) {
        let budget = estimate(Demand {
            wants_more: std::mem::take(&mut self.wants_more),
            least_rate: LEAST_RATE,
            is_return_late: lateness > LATE_DOWNLINK,
            share: None,
        });
        if !budget.is_limit {
            self.credit = None;
            return;
        }
        let most = budget.rate * Span::ticks(SAVED_STEPS).as_secs();
        let rate = if budget.is_draining { 0.0 } else { budget.rate };
        let credit = self.credit.get_or_insert_default();
        credit.earn(now, rate, most);
        // Steps go even in debt, which mustn't then be held against them for long.
        credit.forgive_beyond(most);
    }

    /// Sends what is due after a step. When `finishing`, no more will come,
    /// so it sends what there is.
    pub fn send<E>(
        &mut self,
        ack: Ack,
        finishing: bool,
        out: &mut Outbox<E>,
    ) -> Result<(), TooLarge> {
        self.send_copy(out);
        let unsent = self.next.since(self.first_unsent);
        let unconfirmed = self.next.since(self.first_unconfirmed);
        let is_due = unsent >= NEW_STEPS || finishing || self.phase.should_send_early(ack.held);
        if unsent == NEW_STEPS {
            self.phase.handle_packet(ack.held);
        }
        let steps = match self.scheme {
            InputScheme::Unacked => unconfirmed,
            InputScheme::Reliable if is_due => unsent,
            InputScheme::Dual | InputScheme::Datagram if is_due => STEPS_IN_A_PACKET,
            InputScheme::Reliable | InputScheme::Dual | InputScheme::Datagram => return Ok(()),
        };
        if unsent < MOST_HELD && !finishing && !self.can_afford(0) {
            return Ok(());
        }
        self.first_unsent = self.next;

        let mut packet = self.encode_newest(ack, steps, unsent);
        if self.scheme == InputScheme::Unacked && !self.may_reach_back(steps, packet.len()) {
            packet = self.encode_newest(ack, steps.min(STEPS_IN_A_PACKET), unsent);
        }
        out.figures.input_packets += 1;
        out.figures.input_bytes += packet.len() as u64;
        if self.is_backed() && unsent > 0 {
            let copy = pack(&ToHost::<()>::Inputs(packet.clone()));
            check_size("a packet of inputs", copy.len(), MAX_MESSAGE_UP)?;
            self.copy = Some(copy);
        }
        let queued = out.transmits.len();
        // A step that fits no datagram has only its copy.
        self.copy_is_needed =
            self.scheme == InputScheme::Reliable || packet.len() > self.max_datagram;
        match self.scheme {
            // Held up on the stream, an acknowledgement would look to the host like a full link.
            InputScheme::Reliable => send_datagram(self.encode_newest(ack, 0, 0), out),
            InputScheme::Dual | InputScheme::Datagram | InputScheme::Unacked
                if packet.len() > self.max_datagram =>
            {
                self.send_one_by_one(ack, unsent.max(1), out)?;
            }
            // After a burst of loss, the stream may wait seconds to try again.
            InputScheme::Dual if self.host_has_gap && unconfirmed > steps => {
                send_datagram(self.encode_newest(ack, unconfirmed, unsent), out);
            }
            InputScheme::Dual | InputScheme::Datagram | InputScheme::Unacked => {
                send_datagram(packet, out)
            }
        }
        for (_, datagram) in out.transmits.range(queued..) {
            self.spend(datagram.len());
        }
        if self.scheme == InputScheme::Reliable || !self.staggered {
            self.send_copy(out);
        }
        Ok(())
    }

    fn send_copy<E>(&mut self, out: &mut Outbox<E>) {
        if let Some(copy) = self.copy.take()
            && (self.copy_is_needed || self.can_afford(2 * copy.len()))
        {
            self.spend(copy.len());
            out.transmits.push_back((Channel::Reliable, copy));
        }
    }

    /// Whether to repeat all of so many unconfirmed steps, in a packet of so many bytes.
    fn may_reach_back(&mut self, steps: u32, bytes: usize) -> bool {
        if steps <= STEPS_IN_A_PACKET {
            return true;
        }
        if self.host_has_gap {
            return self.can_afford(0);
        }
        let is_its_turn = steps <= USUAL_REACH || self.next.0.is_multiple_of(LONG_REACH_EVERY);
        is_its_turn && self.can_afford(bytes)
    }

    fn can_afford(&mut self, bytes: usize) -> bool {
        let can = self
            .credit
            .is_none_or(|credit| credit.bytes() > bytes as f64);
        self.wants_more |= !can;
        can
    }

    fn spend(&mut self, bytes: usize) {
        if let Some(credit) = &mut self.credit {
            credit.spend(bytes + PACKET_OVERHEAD);
        }
    }

    /// Gives each of the newest `count` steps a datagram of its own, because they are large.
    fn send_one_by_one<E>(
        &mut self,
        ack: Ack,
        count: u32,
        out: &mut Outbox<E>,
    ) -> Result<(), TooLarge> {
        let end = self.recent.len();
        for index in end.saturating_sub(count as usize)..end {
            let packet = self.encode(ack, index..index + 1);
            match check_size("an input with its stamp", packet.len(), self.max_datagram) {
                Ok(()) => send_datagram(packet, out),
                Err(error) if !self.is_backed() => return Err(error),
                Err(error) => {
                    send_datagram(self.encode_newest(ack, 0, 0), out);
                    if !self.has_reported_size {
                        self.has_reported_size = true;
                        out.events.push_back(GuestEvent::TooLarge(error));
                    }
                }
            }
        }
        Ok(())
    }

    fn is_backed(&self) -> bool {
        match self.scheme {
            InputScheme::Dual | InputScheme::Reliable => true,
            InputScheme::Datagram | InputScheme::Unacked => false,
        }
    }

    /// The newest `count` steps. If they don't fit a datagram it takes fewer, but at least `least`.
    fn encode_newest(&self, ack: Ack, count: u32, least: u32) -> Vec<u8> {
        let end = self.recent.len();
        let mut count = end.min(count as usize);
        let least = least.max(1) as usize;
        loop {
            let bytes = self.encode(ack, end - count..end);
            if bytes.len() <= self.max_datagram || count <= least {
                return bytes;
            }
            count = least.max(count / 2);
        }
    }

    /// A packet of these of the recent steps.
    fn encode(&self, ack: Ack, steps: Range<usize>) -> Vec<u8> {
        let first = Step(self.next.0 - (self.recent.len() - steps.start) as u32);
        // Under `unacked`, a later packet will have the steps that this one leaves out.
        let will_reach_back = self.scheme == InputScheme::Unacked
            && first > self.first_unconfirmed
            && steps.len() <= STEPS_IN_A_PACKET as usize
            && steps.len() > 1;
        let steps = self.recent.range(steps).cloned().collect();
        InputPacket {
            ack,
            backed: self.is_backed() || will_reach_back,
            first,
            steps,
        }
        .encode()
    }
}

fn send_datagram<E>(packet: Vec<u8>, out: &mut Outbox<E>) {
    out.transmits.push_back((Channel::Datagram, packet.into()));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The steps in each datagram, over ten steps, while the host is still waiting for step 0.
    fn datagrams(has_gap: bool) -> Vec<Range<u32>> {
        let mut sender = InputSender::new(InputScheme::Dual, true, Step(0));
        let mut out = Outbox::<()>::new();
        sender.handle_host(Step(0), has_gap);
        for _ in 0..10 {
            sender.push(StampedInput {
                input: (),
                stamp: Default::default(),
                wants_answer: false,
            });
            sender.send(Ack::default(), false, &mut out).unwrap();
        }
        let datagrams = out
            .transmits
            .iter()
            .filter(|(channel, _)| *channel == Channel::Datagram);
        let packets = datagrams.map(|(_, bytes)| InputPacket::<()>::decode(bytes).unwrap());
        packets
            .map(|it| it.first.0..it.first.0 + it.steps.len() as u32)
            .collect()
    }

    #[test]
    fn each_datagram_repeats_four_steps_or_reaches_back_to_a_gap() {
        assert_eq!(datagrams(false), [0..2, 0..4, 0..6, 2..8, 4..10]);
        assert_eq!(datagrams(true), [0..2, 0..4, 0..6, 0..8, 0..10]);
    }
}
