//! What comes in between ticks: connections, their messages, and their ends.

use std::time::Duration;

use backswing_shared::internal::wire::{
    MAX_MESSAGE_UP, Malformed, PROTOCOL_VERSION, ToHost, unpack, unpack_front,
};
use backswing_shared::{Channel, Game, Goodbye, HostTime, LeaveCause, Span};

use super::Host;
use crate::events::{Happening, Peer, Transmit};
use crate::send_queue::SendQueue;

/// The first byte of a hello, in every version.
const HELLO_TAG: u8 = 0;

/// How long a connection may stay open with no slot, before its hello or after its farewell.
const LONGEST_WITHOUT_SLOT: Span = Span::ms(10_000);

impl<G: Game> Host<G> {
    /// Takes a new connection. The transport has already checked that it may join.
    pub fn handle_connect(&mut self, now: Duration) -> Peer {
        self.last_peer.0 += 1;
        self.pending.insert(self.last_peer, now.into());
        self.out.queues.insert(self.last_peer, SendQueue::new());
        self.last_peer
    }

    /// For a connection whose datagrams hold less than QUIC's.
    #[cfg(any(not(target_family = "wasm"), feature = "quic"))]
    pub(crate) fn set_max_datagram(&mut self, peer: Peer, bytes: usize) {
        if let Some(queue) = self.out.queues.get_mut(&peer) {
            queue.max_datagram = bytes;
        }
    }

    /// Takes one whole message. A guest that sends nonsense, or too much, is thrown out.
    pub fn handle_message(&mut self, now: Duration, peer: Peer, channel: Channel, bytes: &[u8]) {
        if let Err(Malformed(what)) = self.take_message(now.into(), peer, channel, bytes) {
            self.handle_fault(now, peer, what);
        }
    }

    /// Takes the end of a connection, with the guest's reason if it gave one. Without one, the
    /// player is kept for a while, so that its guest can come back to it.
    pub fn handle_disconnect(&mut self, now: Duration, peer: Peer, reason: Option<Goodbye>) {
        self.pending.remove(&peer);
        self.departed.remove(&peer);
        let (cause, what) = match reason {
            Some(_) => (LeaveCause::Left, Happening::Left),
            None => (LeaveCause::LinkFailed, Happening::Lost),
        };
        let Some((session, player)) = self.free_slot(peer, cause) else {
            return;
        };
        self.out.notice(now.into(), Some(&session.name), what);
        if reason.is_none() {
            self.out.metrics.lost_connections += 1;
            self.sessions.keep(now.into(), session, player);
        }
    }

    /// Throws a connection out, because the transport found that it sent `what`.
    pub fn handle_fault(&mut self, now: Duration, peer: Peer, what: &str) {
        self.refuse(
            now.into(),
            peer,
            Goodbye::Misbehaved,
            format!("it sent {what}"),
        );
    }

    /// Notes that the transport turned a connection away by itself.
    pub fn handle_turned_away(&mut self, now: Duration, cause: String) {
        self.notice_refusal(now.into(), None, cause);
    }

    /// The transport that they came by has gone.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn lose_connections(&mut self, now: Duration) {
        for peer in Vec::from_iter(self.slots.keys().copied()) {
            self.handle_disconnect(now, peer, None);
        }
        self.pending.clear();
        self.departed.clear();
    }

    pub(super) fn close_idle_connections(&mut self, now: HostTime) {
        let has_overstayed = |since: HostTime| now - since > LONGEST_WITHOUT_SLOT;
        for (peer, (_, reason)) in self
            .departed
            .extract_if(.., |_, (since, _)| has_overstayed(*since))
        {
            self.out.transmits.push_back(Transmit::Close(peer, reason));
        }
        while let Some((&peer, &since)) = self.pending.first_key_value()
            && has_overstayed(since)
        {
            self.refuse(
                now,
                peer,
                Goodbye::Misbehaved,
                "it never said hello".to_owned(),
            );
        }
    }

    fn take_message(
        &mut self,
        now: HostTime,
        peer: Peer,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), Malformed> {
        if bytes.len() > MAX_MESSAGE_UP {
            return Err(Malformed("a message over the size limit"));
        }
        let Some(slot) = self.slots.get_mut(&peer) else {
            if !self.pending.contains_key(&peer) {
                return Ok(());
            }
            // QUIC's driver has checked this, but a game's own transport has not.
            if let Ok(((HELLO_TAG, version), _)) = unpack_front::<(u8, u16)>(bytes)
                && version != PROTOCOL_VERSION
            {
                let cause = "it runs another version".to_owned();
                self.refuse(now, peer, Goodbye::OtherVersion, cause);
                return Ok(());
            }
            match unpack::<ToHost<G::Message>>(bytes)? {
                ToHost::Hello(hello) if channel == Channel::Reliable => {
                    self.welcome(now, peer, hello)
                }
                _ => return Err(Malformed("something else before its hello")),
            }
            return Ok(());
        };
        slot.admit_message(now, bytes.len())?;
        if channel == Channel::Datagram {
            return slot.handle_inputs(now, channel, bytes, &mut self.out);
        }
        match unpack(bytes)? {
            ToHost::Hello(_) => return Err(Malformed("a second hello")),
            ToHost::Inputs(packet) => slot.handle_inputs(now, channel, &packet, &mut self.out)?,
            ToHost::Game(message) => self.game.receive(&mut self.world, slot.id(), message),
            ToHost::HasLevel(number) => slot.levels.handle_arrived(number)?,
            ToHost::Leaving(end) => slot.leaving_at = Some(end),
            ToHost::HasKeyframe(tick) => slot.snapshots.handle_keyframe_arrived(now, tick)?,
        }
        Ok(())
    }

    pub(super) fn refuse(&mut self, now: HostTime, peer: Peer, reason: Goodbye, cause: String) {
        let was_pending = self.pending.remove(&peer).is_some();
        let name = self
            .free_slot(peer, LeaveCause::Misbehaved)
            .map(|(session, _)| session.name);
        if was_pending || name.is_some() {
            self.notice_refusal(now, name.as_deref(), cause);
            self.out.transmits.push_back(Transmit::Close(peer, reason));
        }
    }

    pub(super) fn notice_refusal(&mut self, now: HostTime, name: Option<&str>, cause: String) {
        self.out.metrics.refusals += 1;
        if name.is_some() || self.refusal_notices.spend(now, 1) {
            self.out.notice(now, name, Happening::Refused { cause });
        }
    }
}
