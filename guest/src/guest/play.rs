//! A guest in play on one connection:
//! the parts, and how a snapshot, a frame and a step pass through them.

use std::collections::VecDeque;
use std::sync::Arc;

use backswing_shared::internal::interpolation::{
    SpeedLimit, Stamp, Transform, view_of_stamp, view_on_floor,
};
use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::internal::test_switches::Technique;
use backswing_shared::internal::wire::{SnapshotHead, StampedInput, Trouble};
use backswing_shared::{
    CorrectionRecord, Game, GameValue, HostTime, Playout, Pos, Prediction, Span, Step, Tick,
    TooLarge, UNITS_PER_PX, View,
};

use super::replica::Replica;
use super::screen::{Picture, Screen};
use crate::input_sender::InputSender;
use crate::interpolation::clock::InterpolationClock;
use crate::interpolation::playout_buffer::PlayoutBuffer;
use crate::interpolation::snapshot_pair::next_stamp;
use crate::outbox::{Outbox, push_bounded};
use crate::prediction::predictor::{PredictedDecision, Predictor, Rules};
use crate::prediction::presenter::{Pose, Presenter, place_on_parents};
use crate::snapshots::ReceivedSnapshot;
use crate::step_clock::StepClock;
use crate::{Arrival, Frame, GuestEvent, GuestOptions, Readings, Seen};

/// A step is stamped with the last frame if that is no older than this. Otherwise nobody is
/// drawing, as with a bot or a hidden window, and the step draws a frame of its own.
const FRAME_STAYS_ON_SCREEN: Span = Span::ms(120);

/// How many of the game's events are kept for a screen that has stopped drawing.
const MAX_MISSED_EVENTS: usize = 256;

/// An earlier connection's view that is this far ahead belongs to a host that has since restarted.
const RESTARTED: Span = Span::ms(1000);

/// A correction that moves the player further than this can be seen.
const VISIBLE_CORRECTION: i64 = UNITS_PER_PX as i64;

pub(crate) struct Play<G: Game> {
    pub replica: Replica<G>,
    pub screen: Screen<G::Look>,
    options: GuestOptions,
    buffer: PlayoutBuffer,
    clock: InterpolationClock,
    steps: StepClock,
    predictor: Predictor<G>,
    presenter: Presenter,
    sender: InputSender<G::Input>,
    speed: SpeedLimit,
    /// When the game last asked for a frame.
    watched_at: Option<Span>,
    /// The events that steps' own frames have reached since then.
    missed: VecDeque<G::Event>,
    /// Whether the log has yet to be told which level this connection began in.
    must_log_level: bool,
    /// From the newest snapshot.
    last_number: u16,
    last_tick: Tick,
    trouble: Trouble,
}

impl<G: Game> Play<G> {
    /// Starts from the first snapshot, at the step and view that any earlier connection had got to.
    pub fn new(
        now: Span,
        replica: Replica<G>,
        first: ReceivedSnapshot<G::Player>,
        (first_step, earlier_view): (Step, Option<HostTime>),
        options: &GuestOptions,
        out: &mut Outbox<G::Message>,
    ) -> Self {
        let buffer = PlayoutBuffer::new(
            options.playout.unwrap_or(replica.tuning.playout()),
            now,
            first.tick,
        );
        let mut view = buffer.freshest(now) - buffer.target(now);
        if let Some(earlier) = earlier_view
            && earlier - view < RESTARTED
        {
            view = view.max(earlier);
        }
        let scheme = options.inputs.unwrap_or(replica.tuning.inputs());
        let is_staggered = options.techniques.has(Technique::Stagger);
        let mut play = Self {
            screen: Screen::new(),
            options: options.clone(),
            clock: InterpolationClock::new(now, view, buffer.freshest(now)),
            steps: StepClock::new(now, buffer.freshest(now)),
            predictor: Predictor::new(first.head.player.clone(), first_step),
            presenter: Presenter::default(),
            sender: InputSender::new(scheme.into(), is_staggered, first_step)
                .with_max_datagram(options.max_datagram),
            speed: SpeedLimit::for_guest(),
            watched_at: None,
            missed: VecDeque::new(),
            must_log_level: true,
            last_number: first.head.number.wrapping_sub(1),
            last_tick: first.tick,
            trouble: Trouble::default(),
            buffer,
            replica,
        };
        play.reconcile(now, first, out);
        play
    }

    /// Takes a snapshot. One that `waited` for us says nothing of the link.
    pub fn handle_snapshot(
        &mut self,
        now: Span,
        snapshot: ReceivedSnapshot<G::Player>,
        waited: bool,
        out: &mut Outbox<G::Message>,
    ) {
        self.predictor
            .handle_snapshot(snapshot.tick, snapshot.head.next_step);
        if !snapshot.is_newest {
            return;
        }
        if waited {
            self.buffer.handle_stale_snapshot(snapshot.tick);
        } else {
            self.buffer.handle_snapshot(now, snapshot.tick);
        }
        self.reconcile(now, snapshot, out);
    }

    /// Draws a frame for the game to show.
    pub fn frame_for_screen(
        &mut self,
        now: Span,
        out: &mut Outbox<G::Message>,
    ) -> Option<Frame<G>> {
        self.watched_at = Some(now);
        let mut frame = self.draw(now, out)?;
        frame.events.splice(..0, self.missed.drain(..));
        Some(frame)
    }

    /// The frame for the next step to act on.
    pub fn frame_for_step(&mut self, now: Span, out: &mut Outbox<G::Message>) -> Option<Frame<G>> {
        if self.is_watched(now) {
            let view = self.screen.offer()?.view.clone();
            return Some(self.frame(now, view));
        }
        let frame = self.draw(now, out)?;
        self.screen.offer_latest();
        for event in &frame.events {
            push_bounded(&mut self.missed, event.clone(), MAX_MISSED_EVENTS);
        }
        Some(frame)
    }

    /// Whether the game is drawing, so that the latest picture is on a screen.
    pub fn is_watched(&self, now: Span) -> bool {
        self.watched_at
            .is_some_and(|at| now - at <= FRAME_STAYS_ON_SCREEN)
    }

    /// Makes a step: plays it in the picture that it was offered in,
    /// and sends it stamped with that.
    pub fn step(
        &mut self,
        now: Span,
        input: G::Input,
        out: &mut Outbox<G::Message>,
    ) -> Result<(), TooLarge> {
        let Some(Picture { stamp, view }) = self.screen.take_for_step() else {
            return Ok(());
        };
        let (id, step) = (self.replica.id, self.next_step());
        let before = Pose::of::<G>(id, self.predictor.predicted());
        let outcome = with_rules(&self.replica, |rules| {
            self.predictor.step(rules, input.clone(), view)
        });
        self.presenter
            .handle_step(&before, &Pose::of::<G>(id, self.predictor.predicted()));
        out.figures.steps_made += 1;

        let as_seen = |(index, predicted): (u32, PredictedDecision)| Seen {
            step,
            view: stamp.view,
            decision: predicted.decision,
            index,
            removes_target: predicted.removes_target,
        };
        for threat in (0..).zip(outcome.threats) {
            out.threatened(as_seen(threat));
        }
        let wants_answer = !outcome.attacks.is_empty();
        if wants_answer {
            out.attacked(id, step, (0..).zip(outcome.attacks).map(as_seen).collect());
        }

        let jumped = !self.speed.allows(stamp.view);
        if jumped {
            self.speed.restart();
            self.speed.allows(stamp.view);
        }
        let stamp = Stamp { jumped, ..stamp };
        self.sender.push(StampedInput {
            input,
            stamp,
            wants_answer,
        });
        self.send(now, false, out)
    }

    /// Lets one step's time pass with no step, and sends those that the host may still lack.
    pub fn send_the_rest(
        &mut self,
        now: Span,
        out: &mut Outbox<G::Message>,
    ) -> Result<(), TooLarge> {
        self.send(now, true, out)
    }

    pub fn handle_drained(&mut self, tick: Tick) {
        self.buffer.forget_before(tick);
    }

    pub fn update_budget(&mut self, now: Span, budget_of: impl FnOnce(Demand) -> Budget) {
        let snapshots = &self.replica.snapshots;
        let lateness =
            self.buffer.freshest(now) - snapshots.newest().time() - snapshots.silence(now);
        self.sender.update_budget(now, lateness, budget_of);
    }

    pub fn next_step(&self) -> Step {
        self.predictor.next_step()
    }

    pub fn next_due(&self) -> Span {
        self.steps.next_due()
    }

    /// The steps that the host has yet to confirm.
    pub fn unconfirmed(&self) -> CorrectionRecord {
        CorrectionRecord::new(
            self.predictor.first_unconfirmed(),
            self.next_step(),
            Pos::ZERO,
        )
    }

    pub fn view(&self) -> HostTime {
        self.clock.view()
    }

    pub fn readings(&self, now: Span) -> Readings {
        Readings {
            buffer: self.clock.buffer(),
            target: self.buffer.target(now),
            clock_speed: self.clock.speed(),
            silence: self.replica.snapshots.silence(now),
            playout: self.buffer.rule(),
            prediction: self.options.prediction,
        }
    }

    pub fn set_playout(&mut self, playout: Playout) {
        self.buffer.set_rule(playout);
    }

    pub fn set_prediction(&mut self, prediction: Prediction) {
        self.options.prediction = prediction;
    }

    pub fn set_record_frames(&mut self, record_frames: bool) {
        self.options.record_frames = record_frames;
    }

    fn reconcile(
        &mut self,
        now: Span,
        snapshot: ReceivedSnapshot<G::Player>,
        out: &mut Outbox<G::Message>,
    ) {
        let ReceivedSnapshot { tick, head, .. } = snapshot;
        if let Some(newest) = self.replica.snapshots.get(tick) {
            self.replica.levels.newest = newest.levels.clone();
        }
        let sent = head.number.wrapping_sub(self.last_number) % SnapshotHead::<()>::NUMBERS;
        self.last_number = head.number;
        out.figures.snapshots_sent += u64::from(sent);
        out.events.push_back(GuestEvent::Received(Arrival {
            at: now.to_duration(),
            shows: tick.time(),
            lateness: self.buffer.freshest(now) - tick.time(),
            skipped: sent.saturating_sub(1).into(),
        }));

        let mut record = self.unconfirmed();
        let trouble = head.trouble.unwrap_or_default();
        record.dropped_steps = trouble
            .dropped_steps
            .saturating_sub(self.trouble.dropped_steps);
        let since_last = tick.since(self.last_tick);
        let was_changed = trouble.change_age.is_some_and(|age| age < since_last);
        self.last_tick = tick;
        self.trouble = trouble;
        let was_right = self
            .predictor
            .compare(head.next_step, head.player, trouble.owned_until);
        out.figures.steps_confirmed = self.predictor.first_unconfirmed().0.into();
        if !was_right {
            let Transform { pos, height, .. } = self.correct(now);
            record.moved = pos;
            out.figures.corrections += 1;
            let squared = pos.dot(pos).saturating_add(i64::from(height).pow(2));
            let is_visible = squared > VISIBLE_CORRECTION.pow(2);
            out.figures.visible_corrections += u64::from(is_visible);
        }
        // The state may be as predicted by now, though a step was dropped or began from another.
        let had_steps = record.from_step < head.next_step;
        if !was_right || record.dropped_steps > 0 || (was_changed && had_steps) {
            out.events.push_back(GuestEvent::Corrected(record));
        }
    }

    /// Takes the host's word for our player, and gives how far that moved it.
    fn correct(&mut self, now: Span) -> Transform {
        let id = self.replica.id;
        let before = G::show(id, self.predictor.predicted());
        if self.options.prediction != Prediction::Only {
            with_rules(&self.replica, |rules| self.predictor.reconcile(rules));
        }
        let after = G::show(id, self.predictor.predicted());
        self.presenter.handle_correction(now, &before, &after)
    }

    fn send(
        &mut self,
        now: Span,
        finishing: bool,
        out: &mut Outbox<G::Message>,
    ) -> Result<(), TooLarge> {
        self.steps.advance(now, self.buffer.freshest(now));
        let ack = self.replica.snapshots.ack(now, self.clock.buffer());
        self.sender
            .handle_host(self.predictor.first_unconfirmed(), self.trouble.has_gap);
        self.sender.send(ack, finishing, out)
    }

    /// Moves the view on, and puts a new picture on the screen.
    fn draw(&mut self, now: Span, out: &mut Outbox<G::Message>) -> Option<Frame<G>> {
        let time = self
            .clock
            .advance(now, self.buffer.freshest(now), self.buffer.target(now));
        let last = self.screen.latest().map(|picture| &picture.stamp);
        let snapshots = &self.replica.snapshots;
        let may_smooth = self.options.techniques.has(Technique::ErrorSmoothing);
        let stamp = next_stamp(last, time, snapshots.ticks(), may_smooth);
        let view = view_of_stamp(self.replica.id, &stamp, |tick| snapshots.get(tick))?;

        let mut frame = self.frame(now, view.clone());
        self.screen.show(Picture { stamp, view });
        frame.events = self.replica.take_events(time, frame.me.floor);
        let is_new_level = !Arc::ptr_eq(&frame.level, &self.replica.last_level);
        self.replica.last_level = frame.level.clone();
        out.figures.count_frame(&frame);
        if self.options.record_frames {
            let mut record = frame.record(now);
            record.target = self.buffer.target(now);
            if is_new_level || self.must_log_level {
                self.must_log_level = false;
                record.level = GameValue::of(&*frame.level);
            }
            out.events.push_back(GuestEvent::Drew(record));
        }
        Some(frame)
    }

    /// Everyone else as in `view`, with all that we predict of ourselves as it is now.
    fn frame(&self, now: Span, view: View<G::Look>) -> Frame<G> {
        let is_predicted = self.options.prediction != Prediction::Off;
        let player = if is_predicted {
            self.predictor.predicted()
        } else {
            self.predictor.confirmed()
        };
        let mut pose = Pose::of::<G>(self.replica.id, player);
        let mut view = view_on_floor(view, pose.me.floor);
        let held = self.replica.levels.of_view(&view);
        let level = held.unwrap_or(&self.replica.last_level);
        if is_predicted {
            view = self.predictor.with_hits(level, view);
            self.presenter
                .place_between_steps(&mut pose, now, self.steps.progress(now));
        }
        place_on_parents(&mut pose, &view);
        Frame {
            me: pose.me,
            owned: pose.owned,
            view,
            events: Vec::new(),
            player: player.clone(),
            level: level.clone(),
            is_loading: held.is_none(),
            names: self.replica.names.clone(),
            step: self.next_step(),
            newest: self.replica.snapshots.newest().time(),
            buffer: self.clock.buffer(),
        }
    }
}

fn with_rules<G: Game, T>(replica: &Replica<G>, predict: impl FnOnce(&Rules<G>) -> T) -> T {
    predict(&Rules {
        levels: &replica.levels,
        id: replica.id,
        threats_are_as_seen: replica.threats_are_as_seen(),
        waits_for: &|target| replica.waits_for(target),
    })
}
