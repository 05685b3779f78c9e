//! Who is in the match: joining, coming back, leaving, and being put out.

use backswing_shared::internal::rules::{HostAccess, Numbered};
use backswing_shared::internal::text::{clean_name, clean_reason};
use backswing_shared::internal::wire::{Hello, ToGuest, Welcome};
use backswing_shared::{
    Departure, Game, Goodbye, HostTime, JoinRequest, LeaveCause, Tick, TooLarge,
};

use super::Host;
use crate::backlog::Lane;
use crate::client_slot::ClientSlot;
use crate::events::{Happening, Peer, Transmit};
use crate::levels::{GuestLevels, pack_level};
use crate::sessions::Session;

impl<G: Game> Host<G> {
    pub(super) fn welcome(&mut self, now: HostTime, peer: Peer, hello: Hello) {
        if hello.game != G::name() {
            return self.refuse(
                now,
                peer,
                Goodbye::OtherGame,
                "it runs another game".to_owned(),
            );
        }
        if let Err(error) = self.level_size
            && !self.world.has_set_levels()
        {
            return self.turn_away(now, peer, &error.to_string());
        }
        // A guest often comes back before the host has noticed that it was gone.
        let mut slots = self.slots.iter();
        let old_peer = slots
            .find(|(_, slot)| slot.session.token == hello.token)
            .map(|(&peer, _)| peer);
        if old_peer.is_none() && self.slots.len() >= self.options.max_guests {
            return self.refuse(now, peer, Goodbye::Full, "the game is full".to_owned());
        }
        let returning = match old_peer {
            Some(old) => {
                self.out
                    .transmits
                    .push_back(Transmit::Close(old, Goodbye::Replaced));
                self.free_slot(old, LeaveCause::LinkFailed)
            }
            None => self.sessions.reclaim(now, &hello.token),
        };
        let is_back = returning.is_some();
        let admitted = match returning {
            Some(returning) => Ok(returning),
            None => self.admit(&hello),
        };
        let (session, player) = match admitted {
            Ok(admitted) => admitted,
            Err(reason) => return self.turn_away(now, peer, &reason),
        };

        let (id, name) = (session.id, session.name.clone());
        let shown = G::show(id, &player);
        let level = self.world.numbered_level(shown.floor).clone();
        if let Err(error) = self.send_first_level(peer, &level) {
            self.world.insert_player(id, player);
            self.game
                .depart(&mut self.world, &Departure::new(id, LeaveCause::Kicked));
            self.world.remove_player(id);
            return self.turn_away(now, peer, &error.to_string());
        }
        let what = if is_back {
            Happening::Rejoined { player: id }
        } else {
            self.out.metrics.joins += 1;
            Happening::Joined { player: id }
        };
        self.out.notice(now, Some(&name), what);
        let welcome = Welcome {
            id,
            name: name.clone(),
            tuning: self.options.tuning,
            dodge_rule: self.options.dodge_rule,
            late_target: self.options.late_target,
        };
        self.out.tell([peer], &ToGuest::<G>::Welcome(welcome));
        for other in self.slots.values() {
            let entry = ToGuest::<G>::Roster(other.id(), Some(other.session.name.clone()));
            self.out.tell([peer], &entry);
        }
        self.pending.remove(&peer);
        let levels = GuestLevels::new(&shown, level, self.world.tick());
        self.world.set_held_levels(id, levels.held());
        let slot = ClientSlot::new(
            session,
            &player,
            levels,
            hello.first_step,
            &self.options,
            now,
        );
        self.slots.insert(peer, slot);
        self.world.insert_player(id, player);
        if is_back {
            self.game.rejoin(&mut self.world, id);
        }
        // Its steps can come before the next snapshot, and mustn't be judged among hidden things.
        self.notice_hiding(&self.history.shown.clone());
        self.out.tell(
            self.slots.keys().copied(),
            &ToGuest::<G>::Roster(id, Some(name)),
        );
    }

    /// A guest that is leaving gives up its slot with its last verdict, so none follows unheard.
    pub(super) fn see_off_leavers(&mut self, now: HostTime) {
        let mut leavers = Vec::new();
        for (&peer, slot) in &self.slots {
            let is_owed_a_verdict = self
                .held
                .iter()
                .any(|held| held.record().player == slot.id());
            if let Some(applied) = slot.farewell()
                && !is_owed_a_verdict
            {
                leavers.push((peer, applied));
            }
        }
        for (peer, applied) in leavers {
            self.out.tell([peer], &ToGuest::<G>::Farewell(applied));
            self.handle_disconnect(now.since_start().to_duration(), peer, Some(Goodbye::Left));
            self.departed.insert(peer, (now, Goodbye::Left));
        }
    }

    pub(super) fn carry_out_kicks(&mut self, now: HostTime) {
        for (id, reason) in self.world.take_kicks() {
            self.sessions.forget(id);
            let Some((peer, _)) = self.slot_of(id) else {
                continue;
            };
            let reason = clean_reason(&reason);
            self.dismiss(now, peer, reason.clone());
            if let Some((session, _)) = self.free_slot(peer, LeaveCause::Kicked) {
                self.out
                    .notice(now, Some(&session.name), Happening::Kicked { reason });
            }
        }
    }

    /// Takes a guest's player out of the world.
    pub(super) fn free_slot(
        &mut self,
        peer: Peer,
        cause: LeaveCause,
    ) -> Option<(Session, G::Player)> {
        let session = self.slots.remove(&peer)?.into_session(self.world.tick());
        self.game
            .depart(&mut self.world, &Departure::new(session.id, cause));
        self.out.tell(
            self.slots.keys().copied(),
            &ToGuest::<G>::Roster(session.id, None),
        );
        let player = self.world.remove_player(session.id)?;
        Some((session, player))
    }

    fn send_first_level(&mut self, peer: Peer, level: &Numbered<G::Level>) -> Result<(), TooLarge> {
        let message = match self.first_level.take() {
            Some((number, message)) if number == level.number => message,
            _ => pack_level::<G>(level, ToGuest::FirstLevel)?,
        };
        self.out.tell_packed([peer], Lane::Barrier, &message);
        self.first_level = Some((level.number, message));
        Ok(())
    }

    /// Asks the game for a new guest's player.
    fn admit(&mut self, hello: &Hello) -> Result<(Session, G::Player), String> {
        let id = self.world.reserve_id();
        let request = JoinRequest::new(id, clean_name(&hello.name), hello.ticket.clone());
        let player = self.game.admit(&mut self.world, &request)?;
        let session = Session {
            id,
            name: self.sessions.unique_name(&hello.name, id),
            token: hello.token,
            budget_full_at: Tick(0),
        };
        Ok((session, player))
    }

    fn turn_away(&mut self, now: HostTime, peer: Peer, reason: &str) {
        let reason = clean_reason(reason);
        self.pending.remove(&peer);
        self.notice_refusal(now, None, reason.clone());
        self.dismiss(now, peer, reason);
    }

    /// Closing at once would lose the reason, so the guest is left to close when it has heard.
    fn dismiss(&mut self, now: HostTime, peer: Peer, reason: String) {
        self.out.tell([peer], &ToGuest::<G>::Dismissed(reason));
        self.departed.insert(peer, (now, Goodbye::Dismissed));
    }
}
