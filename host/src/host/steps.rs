//! A tick's steps: playing each one, and carrying out its decisions before the next.

use backswing_shared::internal::rules::HostAccess;
use backswing_shared::internal::wire::ToGuest;
use backswing_shared::{DodgeRule, Game, HostTime, Judged, Ruled, Ruling, Verdict};

use super::Host;
use crate::client_slot::ClientSlot;
use crate::events::{HostEvent, Peer};
use crate::lag_compensation::rewind::{CheckedStep, Judgement};

impl<G: Game> Host<G> {
    /// Plays every step that is ready, `elapsed` ticks after the last time. The earliest picture
    /// goes first, so who got somewhere first doesn't depend on who joined first.
    pub(super) fn play_steps(&mut self, elapsed: u32) {
        let tick = self.world.tick();
        let mut queue = Vec::new();
        for (&peer, slot) in &mut self.slots {
            let oldest = tick.time() - slot.limits(&self.options).cap;
            // One guest's steps keep their own order, whatever they claim.
            let mut moment = oldest;
            for step in slot.take_steps(peer, tick, elapsed, &mut self.out) {
                if let Some(stamp) = step.stamp_since(oldest) {
                    moment = moment.max(stamp.view);
                }
                queue.push((moment, peer, step));
            }
        }
        queue.sort_by_key(|&(moment, ..): &(HostTime, _, _)| moment);
        for (_, peer, step) in queue {
            self.play_step(peer, &step);
        }
    }

    /// Keeps time going for players whose steps have stopped coming.
    pub(super) fn play_silent_players(&mut self) {
        for peer in self.peers() {
            let Some(slot) = self.slots.get_mut(&peer) else {
                continue;
            };
            let id = slot.id();
            let mut judgements = Vec::new();
            if let Some(advanced) = slot.advance_owned(&self.world, &self.history, &self.options) {
                self.world.insert_player(id, advanced.player);
                judgements = advanced.judgements;
            }
            if self.options.dodge_rule == DodgeRule::Seen {
                judgements.extend(slot.threats_while_silent(
                    &self.world,
                    &self.history,
                    &self.options,
                ));
            }
            for judgement in judgements {
                self.carry_out(judgement, None);
            }
        }
    }

    /// The verdicts that can't be known at the step, and so can't be predicted.
    pub(super) fn judge_after_snapshot(&mut self) {
        let now = self.world.tick().time();
        let mut due = Vec::new();
        if self.options.dodge_rule == DodgeRule::Host {
            for slot in self.slots.values_mut() {
                let threats = slot.threats_at_present(&self.world, &self.history, &self.options);
                due.extend(threats.into_iter().map(|threat| (threat, None)));
            }
        }
        for held in std::mem::take(&mut self.held) {
            let trail = self.slot_of(held.target()).map(|(_, slot)| slot.trail());
            if held.is_ready(now, trail) {
                // The verdict would tell the attacker where a target has hidden since.
                let attacker = self.slot_of(held.record().player);
                let is_in_sight = attacker.is_none_or(|(_, slot)| slot.sees(held.target()));
                let (judgement, input) = held.release(now, trail.filter(|_| is_in_sight));
                due.push((judgement, Some(input)));
            } else {
                self.held.push(held);
            }
        }
        due.sort_by_key(|(judgement, _)| judgement.record.judged);
        for (judgement, input) in due {
            self.carry_out(judgement, input.as_ref());
        }
        for (&peer, slot) in &mut self.slots {
            slot.settle(peer, &self.held, &mut self.out);
        }
    }

    fn play_step(&mut self, peer: Peer, step: &CheckedStep<G::Input>) {
        let Some(slot) = self.slots.get_mut(&peer) else {
            return;
        };
        let id = slot.id();
        let Some(played) = slot.play(&self.world, &self.history, &self.options, step) else {
            return;
        };
        self.world.insert_player(id, played.player);
        self.held.extend(played.held);
        for judgement in played.judgements {
            self.carry_out(judgement, Some(&step.input));
        }
        if let (Some(slot), Some(player)) = (self.slots.get_mut(&peer), self.world.player(id)) {
            slot.finish_step(peer, step, played.settlement, player, &mut self.out);
        }
    }

    fn carry_out(&mut self, judgement: Judgement<G>, input: Option<&G::Input>) {
        let Judgement {
            mut record,
            level,
            view,
            by_owned,
            ..
        } = judgement;
        self.world.set_moment(record.judged);

        if record.ruled == Ruled::Wait && !by_owned {
            // Another verdict may have put the attacker out while this one waited.
            let attacker = self.world.player(record.player);
            if attacker.is_some_and(|attacker| G::was_out(attacker, record.judged)) {
                record.decision.verdict = Verdict::Void;
            }
        }
        let id = record.player;
        let attacker = self.world.player(id).map(|player| G::show(id, player));
        // A ruling says where its attack came from,
        // and doesn't say which of the own things made it.
        let sees_source = |slot: &ClientSlot<G>| {
            let mut owned = self.history.shown.iter().filter(|it| it.owner == Some(id));
            slot.sees(id)
                && attacker.as_ref().is_none_or(|it| slot.sees_where(it, id))
                && (!by_owned || owned.all(|thing| slot.sees(thing.id)))
        };
        let mut concerned = Vec::new();
        for (&peer, slot) in &mut self.slots {
            let is_own = slot.id() == record.player;
            if is_own && matches!(record.ruled, Ruled::Seen | Ruled::Cap) {
                // As its guest did, who couldn't know if the target was gone.
                slot.hits
                    .add::<G>(&level, record.step, &view, &record.decision);
            }
            let is_target = record.decision.target == Some(slot.id());
            if is_own || (is_target && sees_source(slot)) {
                concerned.push(peer);
            } else if is_target {
                record.hidden_from_target = true;
            }
        }
        if let Some(target) = record.decision.hit()
            && self.game.is_gone(&self.world, target)
        {
            record.decision.verdict = Verdict::Gone;
        }

        let tick = self.world.tick();
        let is_predicted = input.is_some() && record.ruled != Ruled::Wait;
        if record.decision.verdict != Verdict::Refused
            && let Some(player) = self.world.player_mut(record.player)
        {
            let mut judged = Judged::<G>::new(&level, record.player, &record.decision);
            judged.step = record.step;
            judged.input = input;
            judged.threat = record.threat;
            judged.moment = record.judged;
            match self.slots.values_mut().find(|slot| slot.id() == id) {
                Some(slot) if is_predicted => {
                    slot.changes.check(tick, player);
                    G::react(&judged, player);
                    slot.changes.expect(player);
                }
                _ => G::react(&judged, player),
            }
            self.game.apply_judged(&mut self.world, &judged);
        }
        let ruling = Ruling::of(&record);
        let message = if record.stepless {
            ToGuest::<G>::Unasked(ruling)
        } else {
            ToGuest::Ruling(ruling)
        };
        self.out.tell(concerned, &message);
        self.out.metrics.count_decision(&record);
        self.out.events.push_back(HostEvent::Decided(record));
    }

    fn peers(&self) -> Vec<Peer> {
        self.slots.keys().copied().collect()
    }
}
