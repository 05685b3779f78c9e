//! What one guest is sent, in the order of spending: verdicts, then snapshots, then bulk data.
//!
//! A level or a large message would hold up everything behind it. So it waits here, and goes in
//! pieces from whatever the budget has left, while verdicts and snapshots go past it.

use backswing_shared::internal::rate_control::{Budget, Credit, Demand, PACKET_OVERHEAD};
use backswing_shared::internal::wire::MAX_DATAGRAM;
use backswing_shared::{Channel, Game, Span};
use bytes::Bytes;

use crate::backlog::{Backlog, Lane, SMALL_MESSAGE};

/// The game's events and messages of one tick go at once, up to this many bytes. So does any
/// verdict that is no larger.
const AT_ONCE_BYTES: usize = SMALL_MESSAGE;

/// A piece is a tick's worth of the budget, within these.
const SMALLEST_PIECE: usize = 200;
const LARGEST_PIECE: usize = 16 * 1024;

/// This much bulk data may go in the tick in which it is made.
const UNBUDGETED_BYTES: usize = 1600;

/// While bulk data waits, snapshots leave it the rest of the budget.
const SNAPSHOT_SHARE: f64 = 0.75;

/// With this much of the budget owed, the game's events and messages wait their turn as bulk data.
/// Otherwise they could keep every snapshot back.
const LONGEST_DEBT: Span = Span::ms(1000);

/// Each tick moves the rate of verdicts, events and messages by one part in this many.
const RELIABLE_RATE_SMOOTHING: f64 = 60.0;

pub(crate) struct SendQueue {
    budget: Budget,
    /// Whether the transport gives the budget. One that doesn't must pace bulk data itself.
    pub is_measured: bool,
    /// The most that one of the transport's datagrams holds.
    pub max_datagram: usize,
    /// Verdicts and snapshots spend from both, and bulk data only from the second.
    for_snapshots: Credit,
    for_everything: Credit,
    bulk: Backlog,
    /// Whether there was any when the budget was set.
    was_budgeted: bool,
    /// What has gone at once in this tick: events and messages, and all that is reliable.
    news_bytes: usize,
    reliable_bytes: usize,
    /// The last of those, in bytes a second.
    reliable_rate: f64,
    demand: Demand,
}

impl SendQueue {
    pub fn new() -> Self {
        Self {
            budget: Budget::UNLIMITED,
            is_measured: false,
            max_datagram: MAX_DATAGRAM,
            for_snapshots: Credit::default(),
            for_everything: Credit::default(),
            bulk: Backlog::default(),
            was_budgeted: false,
            news_bytes: 0,
            reliable_bytes: 0,
            reliable_rate: 0.0,
            demand: Demand::default(),
        }
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// The bytes a second that snapshots may take.
    pub fn snapshot_rate(&self) -> f64 {
        self.budget.rate * self.snapshot_share()
    }

    /// Says what has been wanted since the last call, and takes the budget that `estimate` gives.
    pub fn update_budget(&mut self, now: Span, estimate: impl FnOnce(Demand) -> Budget) {
        self.was_budgeted = self.is_measured && !self.bulk.is_empty();
        self.demand.wants_more |= self.was_budgeted;
        self.budget = estimate(self.demand);
        self.demand.wants_more = false;

        // Saving up more than a tick's worth would let a burst out later.
        let rate = self.snapshot_rate();
        self.for_snapshots
            .earn(now, rate, rate * Span::TICK.as_secs());
        let rate = self.budget.rate;
        self.for_everything
            .earn(now, rate, rate * Span::TICK.as_secs());
    }

    /// Takes the bytes a second of the fewest snapshots that are of any use.
    pub fn set_least_rate(&mut self, for_snapshots: f64) {
        self.demand.least_rate = (for_snapshots + self.reliable_rate) / self.snapshot_share();
    }

    /// Takes a reliable message, and gives it back if it should go at once.
    pub fn offer(&mut self, lane: Lane, message: Bytes) -> Option<Bytes> {
        let is_news = matches!(lane, Lane::Events | Lane::Messages);
        let size = message.len() + if is_news { self.news_bytes } else { 0 };
        let is_deep_in_debt =
            -self.for_snapshots.bytes() > self.budget.rate * LONGEST_DEBT.as_secs();
        if self.bulk.holds_up(lane) || size > AT_ONCE_BYTES || (is_news && is_deep_in_debt) {
            self.bulk.push(lane, message);
            return None;
        }
        if is_news {
            self.news_bytes = size;
        }
        self.reliable_bytes += cost_of(Channel::Reliable, message.len());
        self.spend(Channel::Reliable, message.len());
        Some(message)
    }

    /// Whether a snapshot, or the next part of one, may go now. Ask only if one is due.
    pub fn has_room_for_snapshot(&mut self) -> bool {
        // If bulk data has made the queue, it is enough for that to pause.
        let must_pause = self.budget.is_draining && self.bulk.is_empty();
        let has_room = self.for_snapshots.is_paid_up() && !must_pause;
        self.demand.wants_more |= !has_room;
        has_room
    }

    /// Whether a welcome has yet to go whole, so that a snapshot would be of no use.
    pub fn is_held_by_barrier(&self) -> bool {
        self.bulk.has_barrier()
    }

    /// Pays for a verdict or a snapshot.
    pub fn spend(&mut self, channel: Channel, bytes: usize) {
        let cost = cost_of(channel, bytes);
        self.for_snapshots.spend(cost);
        self.for_everything.spend(cost);
    }

    /// Ends a tick by giving `send` all the bulk data that the budget has room for.
    pub fn send_bulk<G: Game>(&mut self, mut send: impl FnMut(Bytes)) {
        self.news_bytes = 0;
        let rate = std::mem::take(&mut self.reliable_bytes) as f64 / Span::TICK.as_secs();
        self.reliable_rate += (rate - self.reliable_rate) / RELIABLE_RATE_SMOOTHING;
        if !self.is_measured {
            return self.flush::<G>(send);
        }
        if self.budget.is_blocked || self.budget.is_draining {
            return;
        }
        let (mut room, piece_bytes) = if self.was_budgeted {
            let tick_bytes = (self.budget.rate * Span::TICK.as_secs()) as usize;
            (usize::MAX, tick_bytes.clamp(SMALLEST_PIECE, LARGEST_PIECE))
        } else {
            // The budget has yet to hear of it, and is a generous one that is meant for snapshots.
            (UNBUDGETED_BYTES, UNBUDGETED_BYTES)
        };
        while room > 0
            && self.for_everything.is_paid_up()
            && let Some(piece) = self.bulk.next_piece::<G>(piece_bytes.min(room))
        {
            room = room.saturating_sub(piece.len());
            self.for_everything.spend(cost_of_piece(&piece));
            send(piece);
        }
    }

    /// Gives `send` all that is waiting, whatever the budget.
    pub fn flush<G: Game>(&mut self, mut send: impl FnMut(Bytes)) {
        while let Some(piece) = self.bulk.next_piece::<G>(LARGEST_PIECE) {
            send(piece);
        }
    }

    pub fn is_overflowing(&self) -> bool {
        self.bulk.is_overflowing()
    }

    fn snapshot_share(&self) -> f64 {
        if self.bulk.is_empty() {
            1.0
        } else {
            SNAPSHOT_SHARE
        }
    }
}

/// A whole small message shares its packet with others. A larger piece has one to itself.
fn cost_of_piece(piece: &[u8]) -> usize {
    let overhead = if piece.len() >= SMALLEST_PIECE {
        PACKET_OVERHEAD
    } else {
        0
    };
    cost_of(Channel::Reliable, piece.len()) + overhead
}

/// A datagram usually has a packet to itself. Reliable messages share theirs, and fill them.
fn cost_of(channel: Channel, bytes: usize) -> usize {
    match channel {
        Channel::Datagram => bytes + PACKET_OVERHEAD,
        Channel::Reliable => bytes + bytes / 25 + 2,
    }
}
