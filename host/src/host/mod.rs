//! The host's core. It does no I/O and reads no clock.

mod connections;
mod membership;
mod pictures;
mod sending;
mod steps;
mod tick;

use std::collections::BTreeMap;
use std::time::Duration;

use backswing_shared::internal::rate_limit::TokenBucket;
use backswing_shared::internal::wire::{MAX_LEVEL_BYTES, check_size, pack};
use backswing_shared::{Game, Goodbye, HostTime, Id, Tick, TooLarge, World};
use bytes::Bytes;

use crate::HostOptions;
use crate::client_slot::ClientSlot;
use crate::events::{HostEvent, Peer, Transmit};
use crate::lag_compensation::history::History;
use crate::lag_compensation::late_target::HeldAttack;
use crate::metrics::Metrics;
use crate::outbox::Outbox;
use crate::sessions::Sessions;

/// The authority of one match.
///
/// [`Server`](crate::Server) runs one over QUIC. To run one over anything else:
///
/// 1. Call [`handle_connect`](Self::handle_connect) for each connection that you trust, then
///    [`handle_message`](Self::handle_message) for each of its messages, and
///    [`handle_disconnect`](Self::handle_disconnect) at its end.
/// 2. Call [`advance`](Self::advance) at [`next_tick`](Self::next_tick).
/// 3. Drain [`poll_transmit`](Self::poll_transmit) and [`poll_event`](Self::poll_event).
///
/// `now` is always the time since the host was made.
#[doc(alias = "server", alias = "authority")]
pub struct Host<G: Game> {
    game: G,
    options: HostOptions,
    world: World<G>,
    /// Of the whole world, for as long as every guest sees all of it.
    history: History<G::Look>,
    /// Whether that has ended, so that each guest has a history of its own.
    is_selective: bool,
    sessions: Sessions<G::Player>,
    /// Connections that have yet to say hello, and since when.
    pending: BTreeMap<Peer, HostTime>,
    slots: BTreeMap<Peer, ClientSlot<G>>,
    /// Connections whose players have left, and since when.
    /// They stay open for the farewell to arrive.
    departed: BTreeMap<Peer, (HostTime, Goodbye)>,
    last_peer: Peer,
    held: Vec<HeldAttack<G>>,
    too_large: bool,
    /// Nobody can join a level that can't be sent.
    pub(crate) level_size: Result<(), TooLarge>,
    /// The last level that a guest joined in: its number, and its message.
    first_level: Option<(u32, Bytes)>,
    /// Anyone can connect, so what is logged about that is limited.
    refusal_notices: TokenBucket,
    out: Outbox,
}

impl<G: Game> Host<G> {
    /// A host with no guests, at time zero. The game is asked for its [level](Game::level), and to
    /// [set up](Game::set_up) its world.
    pub fn new(mut game: G, options: HostOptions) -> Self {
        let level = game.level();
        let level_size = check_size("the level", pack(&level).len(), MAX_LEVEL_BYTES);
        let mut out = Outbox::new(&options);
        if let Err(error) = level_size {
            out.events.push_back(HostEvent::NotSent(error.into()));
        }
        let mut world = World::new(level);
        game.set_up(&mut world);
        Self {
            world,
            level_size,
            first_level: None,
            game,
            history: History::new(),
            is_selective: false,
            sessions: Sessions::new(),
            pending: BTreeMap::new(),
            slots: BTreeMap::new(),
            departed: BTreeMap::new(),
            last_peer: Peer(0),
            held: Vec::new(),
            too_large: false,
            refusal_notices: TokenBucket::for_notices(),
            out,
            options,
        }
    }

    /// When [`advance`](Self::advance) next has something to do.
    pub fn next_tick(&self) -> Duration {
        self.world.tick().plus(1).time().since_start().to_duration()
    }

    /// The next thing to send.
    pub fn poll_transmit(&mut self) -> Option<Transmit> {
        self.out.transmits.pop_front()
    }

    /// The next thing that happened. Events wait until they are polled, so poll them all.
    pub fn poll_event(&mut self) -> Option<HostEvent> {
        self.out.events.pop_front()
    }

    /// The latest tick that has run.
    pub fn tick(&self) -> Tick {
        self.world.tick()
    }

    /// The settings that it was made with.
    pub fn options(&self) -> &HostOptions {
        &self.options
    }

    /// The world at present.
    pub fn world(&self) -> &World<G> {
        &self.world
    }

    /// The game and its world, to change between ticks.
    pub fn game_mut(&mut self) -> (&mut G, &mut World<G>) {
        (&mut self.game, &mut self.world)
    }

    /// Ends the match, and gives the game back.
    pub fn into_game(self) -> G {
        self.game
    }

    /// The player and name of each guest.
    pub fn guests(&self) -> impl Iterator<Item = (Id, &str)> {
        self.slots
            .values()
            .map(|slot| (slot.id(), slot.session.name.as_str()))
    }

    /// What it has done so far, for an operator to watch.
    pub fn metrics(&self) -> Metrics {
        let mut metrics = self.out.metrics.clone();
        metrics.guests = self.slots.len();
        metrics.absent_guests = self.sessions.kept_at(self.tick().time());
        metrics
    }

    /// For a driver to count what only it knows.
    #[cfg(any(not(target_family = "wasm"), feature = "quic"))]
    pub(crate) fn metrics_mut(&mut self) -> &mut Metrics {
        &mut self.out.metrics
    }

    fn slot_of(&self, id: Id) -> Option<(Peer, &ClientSlot<G>)> {
        self.slots
            .iter()
            .find(|(_, slot)| slot.id() == id)
            .map(|(peer, slot)| (*peer, slot))
    }
}
