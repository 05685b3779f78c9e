//! What comes in between steps: connections, and the host's messages.

use std::sync::Arc;
use std::time::Duration;

use backswing_shared::internal::text::{clean_name, clean_reason};
use backswing_shared::internal::wire::{
    Hello, Malformed, PROTOCOL_VERSION, Settlement, ToGuest, ToHost, Welcome, check_size, unpack,
};
use backswing_shared::{Channel, Denial, Game, HostTime, MAX_ENTITIES, Ruling, Span};

use super::play::Play;
use super::replica::Replica;
use super::{Failure, Guest, ProtocolError, Stage};
use crate::GuestEvent;
use crate::answers::Evidence;
use crate::pieces::{JoinProgress, Pieces};

const MAX_TICKET_BYTES: usize = 8 * 1024;

/// A keyframe is old by the time that it is whole, and a picture that started from it would be
/// seconds in catching up. So play starts with the next snapshot,
/// unless this many keyframes come first.
const KEYFRAMES_TO_START: u32 = 3;

impl<G: Game> Guest<G> {
    /// Starts on a new connection. Until the host answers, frames show the last one's picture.
    /// A guest that has left stays gone.
    pub fn handle_connect(&mut self) {
        self.handle_disconnect();
        if self.stage == Stage::Gone {
            return;
        }
        if let Err(error) = check_size("the ticket", self.options.ticket.0.len(), MAX_TICKET_BYTES)
        {
            return self.fail(Failure::TooLarge(error));
        }
        self.first_step = self.play.as_ref().map_or(self.first_step, Play::next_step);
        self.tell(&ToHost::Hello(Hello {
            version: PROTOCOL_VERSION,
            game: G::name().into_owned(),
            name: self.options.name.clone(),
            token: self.token,
            first_step: self.first_step,
            ticket: self.options.ticket.0.clone(),
        }));
    }

    /// Takes the end of a connection. Steps stop, and messages wait for the next one. Attacks that
    /// were still open are answered as [disconnected](Denial::Disconnected).
    pub fn handle_disconnect(&mut self) {
        self.stage = match self.stage {
            Stage::Joining | Stage::Joined => Stage::Joining,
            Stage::Leaving | Stage::Gone => Stage::Gone,
        };
        self.pieces = Pieces::default();
        self.first_level = None;
        self.out.transmits.clear();
        self.out.give_up_on_attacks();
    }

    /// Takes one whole message. After an error, close the connection.
    pub fn handle_message(
        &mut self,
        now: Duration,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), ProtocolError> {
        if self.stage == Stage::Gone {
            return Ok(());
        }
        let now = self.note_time(now);
        if !self.message_rate.spend(HostTime::START + now, 1) {
            return Err(ProtocolError("messages faster than any game needs"));
        }
        let handled = match channel {
            Channel::Datagram => self.handle_snapshot_part(now, channel, bytes),
            Channel::Reliable => self.handle_reliable(now, bytes),
        };
        handled.map_err(|Malformed(cause)| ProtocolError(cause))
    }

    /// While a large level or first snapshot is on its way, how much of it has come.
    pub fn join_progress(&self) -> Option<JoinProgress> {
        let is_level = self.stage == Stage::Joining;
        let (received, total) = if is_level {
            self.pieces.progress()?
        } else {
            self.replica.as_ref()?.snapshots.keyframe_progress()?
        };
        Some(JoinProgress {
            received: received as u64,
            total: total as u64,
            is_level,
        })
    }

    fn handle_snapshot_part(
        &mut self,
        now: Span,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), Malformed> {
        // A snapshot can overtake the welcome. The next one will do as well.
        let Some(replica) = self.replica() else {
            return Ok(());
        };
        let Some(whole) = replica.snapshots.handle_part(now, channel, bytes)? else {
            return Ok(());
        };
        let is_keyframe = channel == Channel::Reliable;
        let may_start = !is_keyframe || replica.snapshots.keyframes() >= KEYFRAMES_TO_START;
        if is_keyframe {
            self.tell(&ToHost::HasKeyframe(whole.tick));
        }
        if !self.snapshot_rate.spend(HostTime::START + now, 1) {
            return Err(Malformed("snapshots faster than it can tick"));
        }
        self.out.figures.snapshots_received += 1;
        let dropped = whole.head.trouble.unwrap_or_default().dropped_steps;
        let dealt_with = whole.head.next_step.since(self.first_step);
        self.note_applied(dealt_with.saturating_sub(dropped));
        if self.replica.is_some() && !may_start {
            self.out.figures.snapshots_sent += 1;
        } else if let Some(replica) = self.replica.take() {
            let resumed = (self.first_step, self.earlier_view);
            self.play = Some(Play::new(
                now,
                replica,
                whole,
                resumed,
                &self.options,
                &mut self.out,
            ));
        } else if let Some(play) = &mut self.play {
            play.handle_snapshot(now, whole, now < self.backlog_until, &mut self.out);
        }
        Ok(())
    }

    fn handle_reliable(&mut self, now: Span, bytes: &[u8]) -> Result<(), Malformed> {
        match unpack::<ToGuest<G>>(bytes)? {
            ToGuest::Piece { total, bytes } => match self.pieces.push(total, &bytes)? {
                Some(whole) => self.handle_whole(now, unpack(&whole)?, whole.len()),
                None => Ok(()),
            },
            message => self.handle_whole(now, message, bytes.len()),
        }
    }

    fn handle_whole(
        &mut self,
        now: Span,
        message: ToGuest<G>,
        size: usize,
    ) -> Result<(), Malformed> {
        match (message, self.replica()) {
            (ToGuest::Piece { .. }, _) => return Err(Malformed("a piece within a piece")),
            (ToGuest::Dismissed(reason), _) => self.fail(Failure::Dismissed(clean_reason(&reason))),
            (ToGuest::FirstLevel(number, level), None) => {
                self.first_level = Some((number, Arc::new(level)))
            }
            (ToGuest::Welcome(welcome), None) => self.enter_match(welcome)?,
            (ToGuest::FirstLevel(..) | ToGuest::Welcome(_), _) | (_, None) => {
                return Err(Malformed("a welcome out of turn"));
            }
            (ToGuest::Roster(id, name), Some(replica)) => {
                let names = Arc::make_mut(&mut replica.names);
                match name {
                    Some(name) => names.insert(id, clean_name(&name)),
                    None => names.remove(&id),
                };
                if names.len() > MAX_ENTITIES {
                    return Err(Malformed("more names than a world can hold"));
                }
            }
            (ToGuest::Event(tick, event), Some(replica)) => {
                replica.push_event(tick, None, event, size)
            }
            (ToGuest::EventOn(tick, floor, event), Some(replica)) => {
                replica.push_event(tick, Some(floor), event, size)
            }
            (ToGuest::Level(number, level), Some(replica)) => {
                replica.levels.insert(number, level)?;
                self.tell(&ToHost::HasLevel(number));
            }
            (ToGuest::ForgetLevel(number), Some(replica)) => replica.levels.forget(number),
            (ToGuest::Clamping(is_clamped), Some(replica)) => replica.is_clamped = is_clamped,
            (ToGuest::Ruling(ruling), Some(&mut Replica { id, .. })) => {
                if let Some(ruling) = self.out.open_attacks.hold(as_told(ruling), size) {
                    self.out.ruled(id, ruling);
                }
            }
            (ToGuest::Unasked(ruling), Some(&mut Replica { id, .. })) => {
                if ruling.player == id {
                    self.out.open_attacks.keep_kill(&ruling.decision);
                }
                self.out.ruled(id, as_told(ruling));
            }
            (ToGuest::KeyframePart(part), _) => {
                self.handle_snapshot_part(now, Channel::Reliable, &part)?
            }
            (ToGuest::Drained(tick), _) => {
                if let Some(play) = &mut self.play {
                    play.handle_drained(tick);
                }
            }
            (ToGuest::Settled(settlement), _) => self.settle(&settlement),
            (ToGuest::Dropped(from, until), _) => {
                let answers = self.out.open_attacks.give_up(from, until, Denial::Dropped);
                self.out.answered(answers);
            }
            (ToGuest::Game(message), _) => self.out.events.push_back(GuestEvent::Message(message)),
            (ToGuest::Farewell(applied), _) => {
                self.note_applied(applied);
                self.handle_end();
            }
        }
        Ok(())
    }

    fn settle(&mut self, settlement: &Settlement) {
        let Some(Play { replica, .. }) = &self.play else {
            return;
        };
        let evidence = Evidence {
            waits_for: &|target| replica.waits_for(target),
            was_gone: &|target| replica.snapshots.had_ended(target, settlement.tick),
        };
        let answers = self.out.open_attacks.settle(settlement, &evidence);
        self.out.answered(answers);
    }

    fn enter_match(&mut self, welcome: Welcome) -> Result<(), Malformed> {
        let level = self
            .first_level
            .take()
            .ok_or(Malformed("a welcome with no level"))?;
        self.name = clean_name(&welcome.name);
        if let Some(earlier) = self.play.take() {
            self.earlier_view = Some(earlier.view());
            let mut in_doubt = earlier.unconfirmed();
            in_doubt.dropped_steps = in_doubt.until_step.since(in_doubt.from_step);
            self.out.events.push_back(GuestEvent::Corrected(in_doubt));
        }
        self.earlier_applied = self.out.figures.steps_applied;
        self.out.events.push_back(GuestEvent::Joined {
            id: welcome.id,
            name: self.name.clone(),
        });
        self.replica = Some(Replica::new(welcome, level));
        self.stage = Stage::Joined;
        for message in self.unsent.drain(..) {
            self.out.transmits.push_back((Channel::Reliable, message));
        }
        Ok(())
    }

    /// This connection's replica, once the host has welcomed us.
    fn replica(&mut self) -> Option<&mut Replica<G>> {
        if self.stage == Stage::Joining {
            return None;
        }
        let in_play = self.play.as_mut().map(|play| &mut play.replica);
        self.replica.as_mut().or(in_play)
    }

    fn note_applied(&mut self, on_this_connection: u32) {
        let applied = &mut self.out.figures.steps_applied;
        *applied = (self.earlier_applied + u64::from(on_this_connection)).max(*applied);
    }
}

/// What a ruling answers is for the guest to say, whatever the host has sent.
fn as_told(mut ruling: Ruling) -> Ruling {
    ruling.answers = None;
    ruling.denial = None;
    ruling
}
