//! One tick, in order: move the world, play the steps, take a snapshot, send.

use std::collections::BTreeMap;
use std::time::Duration;

use backswing_shared::internal::rules::{Audience, HostAccess, Outgoing};
use backswing_shared::internal::wire::ToGuest;
use backswing_shared::{Game, HostTime, Tick};

use super::Host;
use crate::audience::{Telling, telling};
use crate::events::{Happening, HostEvent, NotSent};

/// A host that is this many ticks late runs them all. One that is later was paused, and skips
/// them: nobody could have played through them anyway.
const MAX_CATCH_UP: u32 = 6;

impl<G: Game> Host<G> {
    /// Runs every tick that is due.
    pub fn advance(&mut self, now: Duration) {
        let now = HostTime::from(now);
        let due = Tick::at(now);
        let late = due.since(self.world.tick());
        if late > MAX_CATCH_UP {
            self.out.metrics.skipped_ticks += u64::from(late - 1);
            self.out
                .notice(now, None, Happening::Paused { ticks: late - 1 });
            self.run_tick(due, now);
        }
        while self.world.tick() < due {
            self.run_tick(self.world.tick().plus(1), now);
        }
        self.close_idle_connections(now);
    }

    fn run_tick(&mut self, tick: Tick, now: HostTime) {
        let elapsed = tick.since(self.world.tick());
        self.world.set_tick(tick);
        self.out.metrics.ticks += 1;
        if !self.world.is_paused() {
            self.game.tick(&mut self.world);
        }
        self.play_steps(elapsed);
        self.play_silent_players();
        self.take_snapshot(tick);
        self.judge_after_snapshot();
        self.world.set_moment(tick.time());
        self.send_news(tick);

        let sent = self.send_snapshots(tick, now);
        if let Err(error) = sent
            && !self.too_large
        {
            self.out.events.push_back(HostEvent::WorldTooLarge(error));
        }
        self.too_large = sent.is_err();
        self.carry_out_kicks(now);
        self.see_off_leavers(now);
        self.send_bulk(now);
    }

    pub(super) fn send_news(&mut self, tick: Tick) {
        let mut unsent = 0;
        for outgoing in self.world.take_outbox() {
            let audience = match &outgoing {
                Outgoing::Event(audience, _) => audience,
                Outgoing::Message(Some(to), _) => &Audience::Player(*to),
                Outgoing::Message(None, _) => &Audience::All,
            };
            let mut told = BTreeMap::<_, Vec<_>>::new();
            let mut is_too_fast = false;
            for (&peer, slot) in &mut self.slots {
                let Some(how) = telling(audience, slot, &self.history) else {
                    continue;
                };
                if slot.news.spend(tick.time(), 1) {
                    told.entry(how).or_default().push(peer);
                } else {
                    is_too_fast = true;
                }
            }
            unsent += usize::from(is_too_fast);
            if told.is_empty() && matches!(audience, Audience::All) {
                // The game still hears if it is too large.
                told.insert(Telling::Anywhere, Vec::new());
            }
            for (how, peers) in told {
                let message = match (&outgoing, how) {
                    (Outgoing::Message(_, message), _) => ToGuest::<G>::Game(message.clone()),
                    (Outgoing::Event(_, event), Telling::Anywhere) => {
                        ToGuest::Event(tick, event.clone())
                    }
                    (Outgoing::Event(_, event), Telling::On(floor)) => {
                        ToGuest::EventOn(tick, floor, event.clone())
                    }
                };
                self.out.tell(peers, &message);
            }
        }
        if unsent > 0 {
            self.out
                .events
                .push_back(HostEvent::NotSent(NotSent::TooMany(unsent)));
        }
        for (&peer, slot) in &mut self.slots {
            slot.announce(peer, tick, &mut self.out);
        }
    }
}
