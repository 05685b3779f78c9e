//! The end of a tick: each guest's snapshot, and then its bulk data, as its budget allows.

use std::time::Duration;

use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::internal::test_switches::Technique;
use backswing_shared::internal::wire::{MAX_SNAPSHOT_BYTES, pack};
use backswing_shared::{Channel, Game, Goodbye, HostTime, MAX_ENTITIES, Tick};

use super::Host;
use crate::events::{Peer, Transmit, WorldTooLarge};
use crate::snapshots::delta_cache::{self, DeltaCache};
use crate::snapshots::interest::Coded;

impl<G: Game> Host<G> {
    /// Takes each connection's budget from a transport that measures its paths.
    /// Call it before each tick.
    #[cfg_attr(
        all(target_family = "wasm", not(feature = "quic")),
        expect(dead_code, reason = "only `quic/` calls it")
    )]
    pub(crate) fn update_budgets(
        &mut self,
        now: Duration,
        mut budget_of: impl FnMut(Peer, Demand) -> Budget,
    ) {
        if !self.options.techniques.has(Technique::RateControl) {
            return;
        }
        for (&peer, queue) in &mut self.out.queues {
            queue.is_measured = true;
            queue.update_budget(now.into(), |demand| budget_of(peer, demand));
        }
    }

    /// Gives the transport all that the game has sent, because there will be no more ticks.
    #[cfg_attr(
        all(target_family = "wasm", not(feature = "quic")),
        expect(dead_code, reason = "only `quic/` calls it")
    )]
    pub(crate) fn send_the_rest(&mut self) {
        self.send_news(self.tick());
        for (&peer, queue) in &mut self.out.queues {
            queue.flush::<G>(|piece| {
                let transmit = Transmit::Message(peer, Channel::Reliable, piece);
                self.out.transmits.push_back(transmit);
            });
        }
    }

    pub(super) fn send_snapshots(
        &mut self,
        tick: Tick,
        now: HostTime,
    ) -> Result<(), WorldTooLarge> {
        let entities = self.history.present().tracks.len();
        if entities > MAX_ENTITIES {
            return Err(WorldTooLarge::Entities(entities));
        }
        let mut deltas = DeltaCache::default();
        let mut result = Ok(());
        for (&peer, slot) in &mut self.slots {
            let (Some(queue), Some(player)) =
                (self.out.queues.get_mut(&peer), self.world.player(slot.id()))
            else {
                continue;
            };
            let count = slot.history(&self.history).present().tracks.len();
            if count > MAX_ENTITIES {
                result = Err(WorldTooLarge::Entities(count));
                continue;
            }
            let mut send = |channel, bytes| {
                self.out
                    .transmits
                    .push_back(Transmit::Message(peer, channel, bytes));
            };
            slot.snapshots
                .begin_tick(now, queue, |part| send(Channel::Reliable, part));
            if !slot.snapshots.is_due(now, tick, queue) {
                continue;
            }
            slot.changes.check(tick, player);
            let baselines = slot.snapshots.baselines(tick);
            let entities = match &slot.interest {
                Some(interest) => &delta_cache::encode(&interest.history, baselines),
                None => deltas.get(&self.history, baselines),
            };
            let snapshot = [&pack(&slot.head(player, tick)), entities].concat();
            let coded = Coded {
                tick,
                base: baselines[0],
                bytes: snapshot.len(),
                budget: slot.snapshots.snapshot_budget(queue),
            };
            let can_shrink = slot
                .interest
                .as_mut()
                .is_some_and(|interest| interest.handle_coded(&coded));
            if snapshot.len() > MAX_SNAPSHOT_BYTES {
                if !can_shrink {
                    result = Err(WorldTooLarge::Bytes(snapshot.len()));
                }
                continue;
            }
            slot.snapshots.send::<G>(now, tick, &snapshot, queue, send);
        }
        result
    }

    pub(super) fn send_bulk(&mut self, now: HostTime) {
        if self.out.queues.len() > self.slots.len() {
            self.out.queues.retain(|peer, _| {
                self.slots.contains_key(peer)
                    || self.pending.contains_key(peer)
                    || self.departed.contains_key(peer)
            });
        }
        let mut overwhelmed = Vec::new();
        for (&peer, queue) in &mut self.out.queues {
            queue.send_bulk::<G>(|piece| {
                let transmit = Transmit::Message(peer, Channel::Reliable, piece);
                self.out.transmits.push_back(transmit);
            });
            if queue.is_overflowing() {
                overwhelmed.push(peer);
            }
        }
        for peer in overwhelmed {
            let cause =
                "it shows no sign of reading, or its link can't keep up with the game's messages"
                    .to_owned();
            self.refuse(now, peer, Goodbye::Misbehaved, cause);
        }
    }
}
