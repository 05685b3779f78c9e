//! All that the host keeps for one guest, and that guest's part in a tick.

use backswing_shared::internal::interpolation::KEPT_TICKS;
use backswing_shared::internal::rate_limit::TokenBucket;
use backswing_shared::internal::rules::{HostAccess, PendingHits, Survey};
use backswing_shared::internal::test_switches::Technique;
use backswing_shared::internal::wire::{
    InputPacket, MAX_NEWS_AT_ONCE, MAX_NEWS_PER_SECOND, Malformed, Settlement, SnapshotHead,
    StampedInput, ToGuest, Trouble,
};
use backswing_shared::{
    Channel, Entity, Game, HostTime, Id, Span, Step, TICKS_PER_SECOND, Tick, Viewer, World,
};

use crate::events::{Happening, Peer};
use crate::input_buffer::InputBuffer;
use crate::lag_compensation::history::History;
use crate::lag_compensation::late_target::{Held, Trail};
use crate::lag_compensation::rewind::{CheckedStep, Judgement, Limits, Rewind};
use crate::lag_compensation::stamp_check::StampCheck;
use crate::lag_compensation::timeline::{Advanced, Played, Timeline};
use crate::levels::GuestLevels;
use crate::options::HostOptions;
use crate::outbox::Outbox;
use crate::pacer::{Pacer, Pose};
use crate::probe::Probe;
use crate::sessions::Session;
use crate::snapshots::interest::Interest;
use crate::snapshots::sender::SnapshotSender;

/// A guest sends 60 messages a second, and ten seconds' worth can arrive at once after a stall.
/// These leave several times that for the game's own.
const MESSAGES_PER_SECOND: i64 = 500;
const MESSAGE_BURST: i64 = 2000;
const BYTES_PER_SECOND: i64 = 125_000;
const BYTE_BURST: i64 = 1_000_000;

/// A guest is told that the cap is clamping its steps, or has stopped, after this many in a row.
const CLAMPING_STEPS: u32 = 30;

/// A guest's own history has every tick of this many, which cover the longest rewind.
const REWOUND_TICKS: u32 = TICKS_PER_SECOND + 2;

pub(crate) struct ClientSlot<G: Game> {
    pub session: Session,
    pub snapshots: SnapshotSender,
    /// What it sees, unless every guest sees everything.
    pub interest: Option<Interest<G::Look>>,
    pub levels: GuestLevels<G::Level>,
    pub hits: PendingHits,
    /// For the game's events and messages to it.
    pub news: TokenBucket,
    /// The step after the guest's last, once it has said that it is leaving.
    pub leaving_at: Option<Step>,
    first_step: Step,
    inputs: InputBuffer<G::Input>,
    stamps: StampCheck,
    /// The oldest snapshot in its last stamp. No later stamp has an older one.
    oldest_stamped: Tick,
    timeline: Timeline<G>,
    pacer: Pacer<G::Look>,
    /// The steps that asked for an answer, until all their rulings have gone.
    unsettled: Vec<Settlement>,
    /// What the guest was last told of the cap, and how many steps in a row have gone against that.
    clamping: (bool, u32),
    announced_rate: u32,
    announced_drops: u32,
    /// An outage drops steps on every tick, which would crowd out the other notices.
    drop_notices: TokenBucket,
    messages: TokenBucket,
    bytes: TokenBucket,
    notices: TokenBucket,
}

impl<G: Game> ClientSlot<G> {
    pub fn new(
        session: Session,
        player: &G::Player,
        levels: GuestLevels<G::Level>,
        first_step: Step,
        options: &HostOptions,
        now: HostTime,
    ) -> Self {
        let rate = options.snapshots_per_second();
        Self {
            snapshots: SnapshotSender::new(
                rate,
                options.techniques.has(Technique::RateControl),
                now,
            ),
            interest: None,
            levels,
            hits: PendingHits::default(),
            news: TokenBucket::new(MAX_NEWS_PER_SECOND, MAX_NEWS_AT_ONCE),
            leaving_at: None,
            first_step,
            inputs: InputBuffer::new(first_step, session.budget_full_at.since(Tick::at(now))),
            stamps: StampCheck::new(),
            oldest_stamped: Tick(0),
            timeline: Timeline::new(now),
            pacer: Pacer::new(Pose::of::<G>(session.id, player)),
            unsettled: Vec::new(),
            clamping: (false, 0),
            announced_rate: rate,
            announced_drops: 0,
            drop_notices: TokenBucket::new(1, 1),
            messages: TokenBucket::new(MESSAGES_PER_SECOND, MESSAGE_BURST),
            bytes: TokenBucket::new(BYTES_PER_SECOND, BYTE_BURST),
            notices: TokenBucket::for_notices(),
            session,
        }
    }

    pub fn id(&self) -> Id {
        self.session.id
    }

    pub fn trail(&self) -> &Trail {
        &self.timeline.trail
    }

    /// The snapshots that this guest's steps are played in: its own, or the `shared` ones.
    pub fn history<'a>(&'a self, shared: &'a History<G::Look>) -> &'a History<G::Look> {
        self.interest
            .as_ref()
            .map_or(shared, |interest| &interest.history)
    }

    /// Whether an entity is in this guest's sight.
    pub fn sees(&self, id: Id) -> bool {
        self.interest
            .as_ref()
            .is_none_or(|interest| interest.history.present().is_alive(id))
    }

    /// Whether it sees a player, and that one hasn't teleported since.
    pub fn sees_where(&self, player: &Entity<G::Look>, id: Id) -> bool {
        self.interest.as_ref().is_none_or(|interest| {
            let track = interest.history.present().track(id);
            track.is_some_and(|it| (it.floor, it.teleports) == (player.floor, player.teleports))
        })
    }

    /// From now on it has snapshots of its own.
    pub fn begin_interest(&mut self, shared: &History<G::Look>) {
        if self.interest.is_none() {
            let history = match self.snapshots.sent_count() {
                0 => History::new().branch(),
                _ => shared.branch(),
            };
            self.interest = Some(Interest::new(history));
        }
    }

    /// Takes its own snapshot of this tick.
    pub fn take_snapshot(&mut self, game: &G, world: &World<G>, survey: &Survey<G::Look>) {
        let id = self.id();
        let (Some(interest), Some(player)) = (&mut self.interest, world.player(id)) else {
            return;
        };
        let last = interest.history.present().clone();
        let mut viewer = Viewer::new(world, id, player);
        viewer.last_picture = Some(&last);
        interest.look(game, &viewer);
        for (floor, _) in interest.regions() {
            self.levels.need(floor);
        }
        let levels = self.levels.update(world, &G::show(id, player));
        let snapshot = interest.next_snapshot(game, &viewer, survey, levels);
        interest.history.push(snapshot);

        let oldest_named = self.oldest_stamped.min(self.snapshots.oldest_baseline());
        let is_needed = |tick| tick >= oldest_named && self.snapshots.was_sent(tick);
        let oldest_rewound = Tick(world.tick().0.saturating_sub(REWOUND_TICKS));
        interest.history.forget_before(oldest_rewound, is_needed);
    }

    pub fn limits(&self, options: &HostOptions) -> Limits {
        Limits::new(
            options,
            self.snapshots.round_trip(),
            self.snapshots.buffer(),
        )
    }

    /// What is kept of a guest that leaves its slot at `tick`.
    pub fn into_session(self, tick: Tick) -> Session {
        Session {
            budget_full_at: tick.plus(self.inputs.spent()),
            ..self.session
        }
    }

    /// Counts a message against the guest's limits.
    pub fn admit_message(&mut self, now: HostTime, length: usize) -> Result<(), Malformed> {
        let allowed = self.messages.spend(now, 1) && self.bytes.spend(now, length);
        if !allowed {
            return Err(Malformed(
                "more messages or bytes than the rate limit allows",
            ));
        }
        Ok(())
    }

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
        Some(timeline.play(&rewind, options, step, player))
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

        let is_clamped = settlement.judged_in.is_clamped();
        let (told, against) = self.clamping;
        self.clamping = (told, if is_clamped == told { 0 } else { against + 1 });
        if self.clamping.1 == CLAMPING_STEPS {
            self.clamping = (is_clamped, 0);
            out.tell([peer], &ToGuest::<G>::Clamping(is_clamped));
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
        match self.rewind(world, history, options, None) {
            Some((timeline, rewind, player)) => {
                timeline.threats_while_silent(&rewind, next, player)
            }
            None => Vec::new(),
        }
    }

    /// See [`Timeline::threats_at_present`].
    pub fn threats_at_present(
        &mut self,
        world: &World<G>,
        history: &History<G::Look>,
        options: &HostOptions,
    ) -> Vec<Judgement<G>> {
        let next = self.inputs.next();
        match self.rewind(world, history, options, None) {
            Some((timeline, rewind, player)) => timeline.threats_at_present(&rewind, next, player),
            None => Vec::new(),
        }
    }

    /// Tells the guest which of its steps have had all their rulings.
    pub fn settle(&mut self, peer: Peer, held: &[Held<G>], out: &mut Outbox) {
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

    /// The player and its things, as others see them in this tick.
    pub fn show(
        &mut self,
        player: &G::Player,
        tick: Tick,
        options: &HostOptions,
        out: &mut Outbox,
    ) -> Pose<G::Look> {
        let paced = self.pacer.show(tick, Pose::of::<G>(self.id(), player));
        out.probe(Probe::Withheld {
            player: self.id(),
            steps: self.pacer.withheld(),
            tick,
        });
        if options.techniques.has(Technique::Pacing) {
            paced
        } else {
            Pose::of::<G>(self.id(), player)
        }
    }

    /// The snapshot of `tick` shows every hit so far.
    pub fn handle_snapshot(&mut self, tick: Tick) {
        self.hits.handle_snapshot(tick, Step(u32::MAX));
        self.hits
            .forget_expired(tick.time() - Span::ticks(KEPT_TICKS));
    }

    /// The front of this guest's snapshot.
    pub fn head<'a>(&self, player: &'a G::Player, tick: Tick) -> SnapshotHead<&'a G::Player> {
        let baselines = self.snapshots.baselines(tick);
        let [base_age, older_age] = baselines.map(|base| base.map_or(0, |base| tick.since(base)));
        let trouble = Trouble {
            dropped_steps: self.inputs.dropped(),
            has_gap: self.inputs.has_gap(),
            owned_until: self.timeline.owned_until(),
        };
        SnapshotHead {
            number: (self.snapshots.sent_count() % u32::from(SnapshotHead::<()>::NUMBERS)) as u16,
            base_age,
            older_age,
            next_step: self.inputs.next(),
            trouble: (trouble != Trouble::default()).then_some(trouble),
            player,
        }
    }

    /// Gives notice of dropped steps, and of what rate control has done.
    pub fn announce(&mut self, peer: Peer, tick: Tick, out: &mut Outbox) {
        let count = self.inputs.dropped() - self.announced_drops;
        if count > 0 && self.drop_notices.spend(tick.time(), 1) {
            self.announced_drops += count;
            out.notice(
                tick.time(),
                Some(&self.session.name),
                Happening::StepsDropped { count },
            );
        }
        let Some(queue) = out.queues.get(&peer) else {
            return;
        };
        let hz = self.snapshots.rate(tick.time(), queue);
        let has_drained = queue.budget().has_drained;
        // A narrow link's rate is always changing a little.
        let is_news = hz.abs_diff(self.announced_rate) * 3 > hz.max(self.announced_rate);
        if is_news || hz != self.announced_rate && !queue.budget().is_limit {
            self.announced_rate = hz;
            self.notice(tick, Happening::SnapshotRate { hz }, out);
        }
        if has_drained {
            out.tell([peer], &ToGuest::<G>::Drained(tick));
        }
    }

    /// Once a leaving guest's last step is in, how many were applied in all.
    pub fn farewell(&self) -> Option<u32> {
        let next = self.inputs.next();
        (next >= self.leaving_at?).then(|| next.since(self.first_step) - self.inputs.dropped())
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
            Err(cause) => self.notice(
                tick,
                Happening::StampRefused {
                    step,
                    cause: cause.into(),
                },
                out,
            ),
            Ok(()) if stamp.jumped => self.notice(tick, Happening::ViewJumped { step }, out),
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

    fn notice(&mut self, tick: Tick, what: Happening, out: &mut Outbox) {
        if self.notices.spend(tick.time(), 1) {
            out.notice(tick.time(), Some(&self.session.name), what);
        }
    }
}
