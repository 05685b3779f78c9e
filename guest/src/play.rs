//! A guest in play on one connection: the parts, and how a snapshot, a frame and a step pass through them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use backswing_shared::internal::{SpeedLimit, Stamp, StampedInput, Technique, view_of_stamp};
use backswing_shared::{
    CorrectionRecord, Drawn, FrameRecord, Game, GameValue, HostTime, Id, Moment, Pos, Span, Step, Tick,
    Tuning, View,
};

use crate::events::{Arrival, Outbox, Seen};
use crate::playout::buffer::Buffer;
use crate::playout::clock::DrawingClock;
use crate::playout::picture::next_stamp;
use crate::prediction::Predictor;
use crate::sender::Sender;
use crate::snapshots::{Snapshots, Whole};
use crate::step_clock::StepClock;
use crate::{Frame, GuestEvent, GuestOptions, Readings};

/// A step is stamped with the last frame if that is no older than this. Otherwise nobody is
/// drawing, as with a bot or a hidden window, and the step draws a frame of its own.
const FRAME_STAYS_ON_SCREEN: Span = Span::ms(120);

/// What the host has told this guest, apart from snapshots.
pub(crate) struct Table<G: Game> {
    pub id: Id,
    pub tuning: Tuning,
    pub level: Arc<G::Level>,
    pub names: Arc<BTreeMap<Id, String>>,
    /// Waiting for the view to reach them.
    pub events: VecDeque<(Tick, G::Event)>,
    pub snapshots: Snapshots<G>,
}

pub(crate) struct Play<G: Game> {
    pub buffer: Buffer,
    pub steps: StepClock,
    pub predictor: Predictor<G>,
    drawing: DrawingClock,
    sender: Sender<G::Input>,
    speed: SpeedLimit,
    on_screen: Option<(Stamp, View<G::Look>)>,
    /// When the game last asked for a frame.
    watched_at: Option<Span>,
    last_step_view: Option<View<G::Look>>,
    last_number: u8,
    dropped_steps: u32,
}

impl<G: Game> Play<G> {
    /// Starts from the first snapshot. `earlier_view` is where an earlier connection had got to.
    pub fn new(
        now: Span,
        first: &Whole<G::Player>,
        table: &Table<G>,
        first_step: Step,
        earlier_view: Option<HostTime>,
        options: &GuestOptions,
    ) -> Self {
        let buffer = Buffer::new(options.playout.unwrap_or(table.tuning.playout()), now, first.tick);
        let view = buffer.freshest(now) - buffer.target(now);
        // Never back, unless the host itself has started again.
        let view = earlier_view
            .filter(|&earlier| earlier - view < Span::ms(1000))
            .map_or(view, |earlier| earlier.max(view));
        let scheme = options.inputs.unwrap_or(table.tuning.inputs());
        Self {
            steps: StepClock::new(now, buffer.freshest(now)),
            predictor: Predictor::new(table.id, first.head.player.clone(), first_step),
            drawing: DrawingClock::new(now, view, buffer.freshest(now)),
            sender: Sender::new(scheme, options.techniques.has(Technique::Stagger), first_step),
            speed: SpeedLimit::for_guest(),
            on_screen: None,
            watched_at: None,
            last_step_view: None,
            last_number: first.head.number.wrapping_sub(1),
            dropped_steps: 0,
            buffer,
        }
    }

    /// Takes a snapshot that is the newest so far, once the buffer has.
    pub fn handle_newest(
        &mut self,
        now: Span,
        Whole { tick, head, .. }: Whole<G::Player>,
        table: &Table<G>,
        options: &GuestOptions,
        out: &mut Outbox<G::Message>,
    ) {
        let sent = head.number.wrapping_sub(std::mem::replace(&mut self.last_number, head.number));
        out.figures.snapshots_sent += u64::from(sent);
        out.events.push_back(GuestEvent::Received(Arrival {
            at: now.to_duration(),
            shows: tick.time(),
            lateness: self.buffer.freshest(now) - tick.time(),
            skipped: sent.saturating_sub(1).into(),
        }));
        let unmoved = self.unconfirmed();
        let correction =
            self.predictor.reconcile(now, &table.level, options.prediction, head.next_step, head.player);
        out.figures.corrections += u64::from(correction.is_some());
        out.figures.steps_confirmed = self.predictor.first_unconfirmed().0.into();

        // A dropped step may leave the state as predicted, and still have lost an attack.
        let dropped =
            head.dropped_steps.saturating_sub(std::mem::replace(&mut self.dropped_steps, head.dropped_steps));
        if let Some(mut record) = correction.or((dropped > 0).then_some(unmoved)) {
            record.dropped_steps = dropped;
            out.events.push_back(GuestEvent::Corrected(record));
        }
    }

    /// The steps that the host has yet to confirm.
    pub fn unconfirmed(&self) -> CorrectionRecord {
        CorrectionRecord::new(self.predictor.first_unconfirmed(), self.predictor.next_step(), Pos::ZERO)
    }

    /// Draws a frame for the game to show.
    pub fn watch(
        &mut self,
        now: Span,
        table: &mut Table<G>,
        options: &GuestOptions,
        out: &mut Outbox<G::Message>,
    ) -> Option<Frame<G>> {
        self.watched_at = Some(now);
        self.draw(now, table, options, out)
    }

    /// The frame for the next step to act on.
    pub fn look(
        &mut self,
        now: Span,
        table: &mut Table<G>,
        options: &GuestOptions,
        out: &mut Outbox<G::Message>,
    ) -> Option<Frame<G>> {
        if self.watched_at.is_some_and(|at| now - at <= FRAME_STAYS_ON_SCREEN) {
            self.frame(now, table, options)
        } else {
            self.draw(now, table, options, out)
        }
    }

    /// Makes a step, stamped with what is on the screen. It gives the attacks, as seen.
    pub fn step(
        &mut self,
        now: Span,
        input: G::Input,
        table: &Table<G>,
        out: &mut Outbox<G::Message>,
    ) -> Vec<Seen> {
        let Some((stamp, view)) = self.on_screen.clone() else { return Vec::new() };
        let (step, before) = (self.predictor.next_step(), self.predictor.predicted().clone());
        self.predictor.step(&table.level, input.clone());
        out.figures.steps_made += 1;

        let after = self.predictor.predicted();
        let seen = |decision| Seen { step, view: stamp.view, decision };
        let attacks = G::judge(&table.level, after, &input, &view).into_iter().map(seen).collect();
        let earlier = Moment::new(&before, self.last_step_view.as_ref().unwrap_or(&view));
        let threats = G::judge_threats(&table.level, earlier, Moment::new(after, &view));
        out.events.extend(threats.into_iter().map(seen).map(GuestEvent::Threatened));
        self.last_step_view = Some(view);

        let jumped = !self.speed.allows(stamp.view);
        if jumped {
            self.speed.restart();
            self.speed.allows(stamp.view);
        }
        self.sender.push(StampedInput { input, stamp: Stamp { jumped, ..stamp } });
        self.send(now, false, table, out);
        attacks
    }

    /// Ends one step's time, and sends whatever is due.
    pub fn send(&mut self, now: Span, finishing: bool, table: &Table<G>, out: &mut Outbox<G::Message>) {
        self.steps.advance(now, self.buffer.freshest(now));
        let receipt = table.snapshots.receipt(now, self.drawing.buffer());
        self.sender.send(receipt, self.predictor.first_unconfirmed(), finishing, out);
    }

    pub fn view(&self) -> HostTime {
        self.drawing.view()
    }

    pub fn readings(&self, now: Span, table: &Table<G>, options: &GuestOptions) -> Readings {
        Readings {
            buffer: self.drawing.buffer(),
            target: self.buffer.target(now),
            clock_speed: self.drawing.speed(),
            silence: table.snapshots.silence(now),
            playout: self.buffer.rule(),
            prediction: options.prediction,
        }
    }

    fn draw(
        &mut self,
        now: Span,
        table: &mut Table<G>,
        options: &GuestOptions,
        out: &mut Outbox<G::Message>,
    ) -> Option<Frame<G>> {
        let time = self.drawing.advance(now, self.buffer.freshest(now), self.buffer.target(now));
        let last = self.on_screen.as_ref().map(|(stamp, _)| stamp);
        let stamp = next_stamp(last, time, table.snapshots.ticks(), options.techniques.has(Technique::Glide));
        let view = view_of_stamp(table.id, &stamp, |tick| table.snapshots.get(tick))?;
        self.on_screen = Some((stamp, view));

        let mut frame = self.frame(now, table, options)?;
        while let Some((_, event)) = table.events.pop_front_if(|(tick, _)| tick.time() <= time) {
            frame.events.push(event);
        }
        let figures = &mut out.figures;
        figures.frames += 1;
        figures.extrapolated_frames += u64::from(frame.is_extrapolated());
        figures.frozen_frames += u64::from(frame.is_frozen());
        figures.buffer_ms += (frame.buffer.as_ms() - figures.buffer_ms) / figures.frames as f64;
        if options.record_frames {
            let mut record = FrameRecord::default();
            (record.at, record.view, record.newest, record.buffer) = (now, time, frame.newest, frame.buffer);
            (record.me, record.drawn) = (Some(frame.me.pos), Drawn::all::<G>(&frame.view));
            (record.me_id, record.me_look) = (Some(frame.me.id), GameValue::of(&frame.me.look));
            record.target = self.buffer.target(now);
            record.events = frame.events.iter().filter_map(GameValue::of).collect();
            record.level = (figures.frames == 1).then(|| GameValue::of(&*table.level)).flatten();
            out.events.push_back(GuestEvent::Drew(record));
        }
        Some(frame)
    }

    fn frame(&self, now: Span, table: &Table<G>, options: &GuestOptions) -> Option<Frame<G>> {
        let (_, view) = self.on_screen.as_ref()?;
        let (player, me) = self.predictor.present(now, options.prediction, self.steps.progress(now));
        Some(Frame {
            me,
            view: view.clone(),
            events: Vec::new(),
            player: player.clone(),
            level: table.level.clone(),
            names: table.names.clone(),
            step: self.predictor.next_step(),
            newest: table.snapshots.newest().time(),
            buffer: self.drawing.buffer(),
        })
    }
}
