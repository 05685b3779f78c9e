//! One guest's steps, from their arrival to their last ruling.

use backswing_shared::internal::rules::HostAccess;
use backswing_shared::internal::wire::{InputPacket, Malformed, Settlement, StampedInput, ToGuest};
use backswing_shared::{Channel, Game, HostTime, Step, Tick, World};

use super::ClientSlot;
use crate::events::{Happening, Peer};
use crate::lag_compensation::history::History;
use crate::lag_compensation::late_target::HeldAttack;
use crate::lag_compensation::rewind::{CheckedStep, Judgement, Rewind};
use crate::lag_compensation::timeline::{Advanced, Played, Timeline};
use crate::options::HostOptions;
use crate::outbox::Outbox;
use crate::pacer::Pose;
use crate::probe::Probe;

impl<G: Game> ClientSlot<G> {
    pub fn handle_inputs(
        &mut self,
        now: HostTime,
        by: Channel,
        bytes: &[u8],
        out: &mut Outbox,
    ) -> Result<(), Malformed> {
        let packet = InputPacket::<G::Input>::decode(bytes)?;
        self.snapshots.handle_ack(now, &packet.ack)?;
        for (index, input) in (0..).zip(packet.steps) {
            let step = packet.first.plus(index);
            if self.inputs.offer(step, input, packet.backed) {
                out.probe(Probe::Arrived {
                    player: self.id(),
                    step,
                    at: now,
                    by,
                });
            }
        }
        Ok(())
    }

    /// Every step that is ready, `elapsed` ticks after the last time. The guest is told of any
    /// that are dropped.
    pub fn take_steps(
        &mut self,
        peer: Peer,
        tick: Tick,
        elapsed: u32,
        out: &mut Outbox,
    ) -> Vec<CheckedStep<G::Input>> {
        let mut expected = self.inputs.next();
        let mut steps = Vec::new();
        for (number, input) in self.inputs.take(elapsed) {
            self.drop_steps(peer, expected, number, out);
            expected = number.plus(1);
            steps.push(self.check(tick, number, input, out));
        }
        self.drop_steps(peer, expected, self.inputs.next(), out);
        steps
    }

    /// Plays one of those steps. The caller puts the player back, and carries the decisions out.
    pub fn play(
        &mut self,
        world: &World<G>,
        history: &History<G::Look>,
        options: &HostOptions,
        step: &CheckedStep<G::Input>,
    ) -> Option<Played<G>> {
        let (timeline, rewind, player) = self.rewind(world, history, options, Some(step))?;
        let played = timeline.play(&rewind, options, step, player);
        self.changes.check(world.tick(), world.player(self.id())?);
        self.changes.expect(&played.player);
        Some(played)
    }

    /// Takes the player as that step and its decisions have left it.
    pub fn finish_step(
        &mut self,
        peer: Peer,
        step: &CheckedStep<G::Input>,
        settlement: Settlement,
        player: &G::Player,
        out: &mut Outbox,
    ) {
        let tick = settlement.tick;
        out.probe(Probe::Applied {
            player: self.id(),
            step: step.number,
            tick,
        });
        self.pacer.push(tick, Pose::of::<G>(self.id(), player));
        if self.timeline.owned_until().is_some() {
            self.pacer.hurry_owned();
        }
        if step.wants_answer {
            self.unsettled.push(settlement);
        }

        if let Some(is_clamping) = self.notices.note_step(settlement.judged_in.is_clamped()) {
            out.tell([peer], &ToGuest::<G>::Clamping(is_clamping));
        }
    }

    /// See [`Timeline::advance_owned`].
    pub fn advance_owned(
        &mut self,
        world: &World<G>,
        history: &History<G::Look>,
        options: &HostOptions,
    ) -> Option<Advanced<G>> {
        let next = self.inputs.next();
        let (timeline, rewind, player) = self.rewind(world, history, options, None)?;
        timeline.advance_owned(&rewind, next, player)
    }

    /// See [`Timeline::threats_while_silent`].
    pub fn threats_while_silent(
        &mut self,
        world: &World<G>,
        history: &History<G::Look>,
        options: &HostOptions,
    ) -> Vec<Judgement<G>> {
        let next = self.inputs.next();
        let Some((timeline, rewind, player)) = self.rewind(world, history, options, None) else {
            return Vec::new();
        };
        timeline.threats_while_silent(&rewind, next, player)
    }

    /// See [`Timeline::threats_at_present`].
    pub fn threats_at_present(
        &mut self,
        world: &World<G>,
        history: &History<G::Look>,
        options: &HostOptions,
    ) -> Vec<Judgement<G>> {
        let next = self.inputs.next();
        let Some((timeline, rewind, player)) = self.rewind(world, history, options, None) else {
            return Vec::new();
        };
        timeline.threats_at_present(&rewind, next, player)
    }

    /// Tells the guest which of its steps have had all their rulings.
    pub fn settle(&mut self, peer: Peer, held: &[HeldAttack<G>], out: &mut Outbox) {
        let id = self.id();
        let is_held = |step| {
            held.iter()
                .any(|held| (held.record().player, held.record().step) == (id, step))
        };
        for settlement in self
            .unsettled
            .extract_if(.., |settlement| !is_held(settlement.step))
        {
            out.tell([peer], &ToGuest::<G>::Settled(settlement));
        }
    }

    fn drop_steps(&mut self, peer: Peer, from: Step, until: Step, out: &mut Outbox) {
        if from < until {
            self.stamps.skip();
            out.tell([peer], &ToGuest::<G>::Dropped(from, until));
        }
    }

    fn check(
        &mut self,
        tick: Tick,
        step: Step,
        stamped: StampedInput<G::Input>,
        out: &mut Outbox,
    ) -> CheckedStep<G::Input> {
        let StampedInput {
            input,
            stamp,
            wants_answer,
        } = stamped;
        let claim = self
            .stamps
            .check(&stamp, tick, |tick| self.snapshots.was_sent(tick));
        match claim {
            Err(cause) => {
                let cause = cause.into();
                self.notices
                    .give(tick, Happening::StampRefused { step, cause }, out);
            }
            Ok(()) if stamp.jumped => self.notices.give(tick, Happening::ViewJumped { step }, out),
            Ok(()) => {}
        }
        CheckedStep {
            number: step,
            input,
            view: stamp.view,
            made_at: stamp.view + self.snapshots.buffer() + self.snapshots.round_trip() / 2,
            stamp: claim.map(|()| stamp),
            wants_answer,
        }
    }

    fn rewind<'a>(
        &'a mut self,
        world: &'a World<G>,
        shared: &'a History<G::Look>,
        options: &HostOptions,
        step: Option<&CheckedStep<G::Input>>,
    ) -> Option<(&'a mut Timeline<G>, Rewind<'a, G>, &'a G::Player)> {
        let id = self.id();
        let player = world.player(id)?;
        let shown = G::show(id, player);
        let limits = self.limits(options);
        let history = self
            .interest
            .as_ref()
            .map_or(shared, |interest| &interest.history);
        if let Some(Ok(stamp)) = step.map(|step| &step.stamp) {
            self.oldest_stamped = stamp.ticks().min().unwrap_or_default();
        }
        let mut level = Some(world.level());
        if world.has_set_levels() {
            self.levels.withdraw_replaced(world, &shown);
            let stamp =
                step.and_then(|step| step.stamp_since(world.tick().time() - limits.movement));
            let snapshot = stamp.and_then(|stamp| history.get(stamp.tick_in_force()));
            let list = &snapshot.unwrap_or(history.present()).levels;
            level = self.levels.for_step(world, list, shown.floor);
        }
        let rewind = Rewind {
            world,
            history,
            hits: &self.hits,
            id,
            name: &self.session.name,
            limits,
            floor: shown.floor,
            level: level.unwrap_or(world.level()),
            is_loading: level.is_none(),
        };
        Some((&mut self.timeline, rewind, player))
    }
}
