//! All that the host keeps for one guest, and that guest's part in a tick.

mod changes;
mod notices;
mod steps;

use backswing_shared::internal::interpolation::KEPT_TICKS;
use backswing_shared::internal::rate_limit::TokenBucket;
use backswing_shared::internal::rules::{PendingHits, Survey};
use backswing_shared::internal::test_switches::Technique;
use backswing_shared::internal::wire::{
    MAX_NEWS_AT_ONCE, MAX_NEWS_PER_SECOND, Malformed, Settlement, SnapshotHead, ToGuest, Trouble,
};
use backswing_shared::{
    Entity, Game, HostTime, Id, Span, Step, TICKS_PER_SECOND, Tick, Viewer, World,
};

use self::changes::UnpredictedChanges;
use self::notices::Notices;
use crate::events::Peer;
use crate::input_buffer::InputBuffer;
use crate::lag_compensation::history::History;
use crate::lag_compensation::late_target::Trail;
use crate::lag_compensation::rewind::Limits;
use crate::lag_compensation::stamp_check::StampCheck;
use crate::lag_compensation::timeline::Timeline;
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

/// A guest's own history has every tick of this many, which cover the longest rewind.
const REWOUND_TICKS: u32 = TICKS_PER_SECOND + 2;

pub(crate) struct ClientSlot<G: Game> {
    pub session: Session,
    pub snapshots: SnapshotSender,
    /// What it sees, unless every guest sees everything.
    pub interest: Option<Interest<G::Look>>,
    pub levels: GuestLevels<G::Level>,
    pub hits: PendingHits,
    pub changes: UnpredictedChanges<G::Player>,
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
    messages: TokenBucket,
    bytes: TokenBucket,
    notices: Notices,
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
            changes: UnpredictedChanges::new(player),
            news: TokenBucket::new(MAX_NEWS_PER_SECOND, MAX_NEWS_AT_ONCE),
            leaving_at: None,
            first_step,
            inputs: InputBuffer::new(first_step, session.budget_full_at.since(Tick::at(now))),
            stamps: StampCheck::new(),
            oldest_stamped: Tick(0),
            timeline: Timeline::new(now),
            pacer: Pacer::new(Pose::of::<G>(session.id, player)),
            unsettled: Vec::new(),
            messages: TokenBucket::new(MESSAGES_PER_SECOND, MESSAGE_BURST),
            bytes: TokenBucket::new(BYTES_PER_SECOND, BYTE_BURST),
            notices: Notices::new(session.name.clone(), rate),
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
            change_age: self.changes.age(tick, baselines[0]),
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
        self.notices.note_drops(tick, self.inputs.dropped(), out);
        let round_trip = self.snapshots.round_trip();
        if tick.0.is_multiple_of(TICKS_PER_SECOND) && round_trip > Span::ZERO {
            out.metrics.round_trip.add(round_trip.to_duration());
        }
        let Some(queue) = out.queues.get(&peer) else {
            return;
        };
        let (hz, budget) = (self.snapshots.rate(tick.time(), queue), queue.budget());
        let (is_limited, has_drained) = (budget.is_limit, budget.has_drained);
        self.notices.note_rate(tick, hz, is_limited, out);
        if has_drained {
            out.tell([peer], &ToGuest::<G>::Drained(tick));
        }
    }

    /// Once a leaving guest's last step is in, how many were applied in all.
    pub fn farewell(&self) -> Option<u32> {
        let next = self.inputs.next();
        (next >= self.leaving_at?).then(|| next.since(self.first_step) - self.inputs.dropped())
    }
}
