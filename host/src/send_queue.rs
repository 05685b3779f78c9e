//! What one guest is sent, in the order of spending: verdicts, then snapshots, then bulk data.
//!
//! A level or a large message would hold up everything behind it. So it waits here, and goes in
//! pieces from whatever the budget has left, while verdicts and snapshots go past it.

use std::collections::VecDeque;

use backswing_shared::internal::rate_control::{Budget, Credit, Demand, PACKET_OVERHEAD};
use backswing_shared::internal::wire::{MAX_MESSAGE_DOWN, ToGuest, pack};
use backswing_shared::{Channel, Game, Span};
use bytes::Bytes;

/// The game's events and messages of one tick go at once, up to this many bytes. So does any
/// verdict that is no larger.
const AT_ONCE_BYTES: usize = 1100;

/// A piece is a tick's worth of the budget, within these.
const SMALLEST_PIECE: usize = 200;
const LARGEST_PIECE: usize = 16 * 1024;

/// This much bulk data may go in the tick in which it is made.
const UNBUDGETED_BYTES: usize = 1600;

/// While bulk data waits, snapshots leave it the rest of the budget.
const SNAPSHOT_SHARE: f64 = 0.75;

/// More than this waiting, besides levels, means that the guest will never catch up.
const MAX_BACKLOG: usize = 4 * MAX_MESSAGE_DOWN;

/// Messages keep their order within a lane. Between lanes, a small one may overtake a large one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    Verdicts,
    Events,
    Messages,
    Levels,
    /// It overtakes nothing, and nothing overtakes it.
    Barrier,
}

impl Lane {
    pub fn of<G: Game>(message: &ToGuest<G>) -> Self {
        match message {
            ToGuest::FirstLevel(..)
            | ToGuest::Welcome(_)
            | ToGuest::Farewell(_)
            | ToGuest::Dismissed(_) => Self::Barrier,
            ToGuest::Event(..) | ToGuest::EventOn(..) => Self::Events,
            ToGuest::Level(..) | ToGuest::ForgetLevel(_) => Self::Levels,
            ToGuest::Game(_) => Self::Messages,
            _ => Self::Verdicts,
        }
    }
}

pub(crate) struct SendQueue {
    budget: Budget,
    /// Whether the transport gives the budget. One that doesn't must pace bulk data itself.
    pub is_measured: bool,
    /// Verdicts and snapshots spend from both, and bulk data only from the second.
    for_snapshots: Credit,
    for_everything: Credit,
    bulk: VecDeque<(Lane, Bytes)>,
    /// How much of the first has gone.
    bulk_sent: usize,
    /// The bytes of each lane that are in `bulk`.
    waiting: [usize; 5],
    /// Whether there was any when the budget was set.
    was_budgeted: bool,
    news_bytes: usize,
    demand: Demand,
}

impl SendQueue {
    pub fn new() -> Self {
        Self {
            budget: Budget::UNLIMITED,
            is_measured: false,
            for_snapshots: Credit::default(),
            for_everything: Credit::default(),
            bulk: VecDeque::new(),
            bulk_sent: 0,
            waiting: [0; 5],
            was_budgeted: false,
            news_bytes: 0,
            demand: Demand::default(),
        }
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// The bytes a second that snapshots may take.
    pub fn snapshot_rate(&self) -> f64 {
        if self.bulk.is_empty() {
            self.budget.rate
        } else {
            self.budget.rate * SNAPSHOT_SHARE
        }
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

    pub fn set_least_rate(&mut self, least_rate: f64) {
        self.demand.least_rate = least_rate;
    }

    /// Takes a reliable message, and gives it back if it should go at once.
    pub fn offer(&mut self, lane: Lane, message: Bytes) -> Option<Bytes> {
        let is_behind = match lane {
            Lane::Barrier => !self.bulk.is_empty(),
            _ => self.waiting[lane as usize] > 0 || self.is_held_by_barrier(),
        };
        let is_news = matches!(lane, Lane::Events | Lane::Messages);
        let size = message.len() + if is_news { self.news_bytes } else { 0 };
        if is_behind || size > AT_ONCE_BYTES {
            self.waiting[lane as usize] += message.len();
            self.bulk.push_back((lane, message));
            return None;
        }
        if is_news {
            self.news_bytes = size;
        }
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
        self.waiting[Lane::Barrier as usize] > 0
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
        if !self.is_measured {
            return self.flush::<G>(send);
        }
        if self.budget.is_blocked || self.budget.is_draining {
            return;
        }
        if !self.was_budgeted {
            // The budget has yet to hear of it, and is a generous one that is meant for snapshots.
            let mut room = UNBUDGETED_BYTES;
            while room > 0
                && self.for_everything.is_paid_up()
                && let Some(piece) = self.next_piece::<G>(room)
            {
                room = room.saturating_sub(piece.len());
                self.send_piece(piece, &mut send);
            }
            return;
        }
        let piece_bytes = (self.budget.rate * Span::TICK.as_secs()) as usize;
        let piece_bytes = piece_bytes.clamp(SMALLEST_PIECE, LARGEST_PIECE);
        while self.for_everything.is_paid_up()
            && let Some(piece) = self.next_piece::<G>(piece_bytes)
        {
            self.send_piece(piece, &mut send);
        }
    }

    /// Gives `send` all that is waiting, whatever the budget.
    pub fn flush<G: Game>(&mut self, mut send: impl FnMut(Bytes)) {
        while let Some(piece) = self.next_piece::<G>(LARGEST_PIECE) {
            send(piece);
        }
    }

    pub fn is_overflowing(&self) -> bool {
        let lanes = [Lane::Verdicts, Lane::Events, Lane::Messages];
        lanes
            .iter()
            .map(|&lane| self.waiting[lane as usize])
            .sum::<usize>()
            > MAX_BACKLOG
    }

    fn send_piece(&mut self, piece: Bytes, send: &mut impl FnMut(Bytes)) {
        // A whole small message shares its packet with others.
        let overhead = if piece.len() >= SMALLEST_PIECE {
            PACKET_OVERHEAD
        } else {
            0
        };
        self.for_everything
            .spend(cost_of(Channel::Reliable, piece.len()) + overhead);
        send(piece);
    }

    fn next_piece<G: Game>(&mut self, most: usize) -> Option<Bytes> {
        let (lane, message) = self.bulk.front()?;
        let end = message.len().min(self.bulk_sent + most);
        let piece = if self.bulk_sent == 0 && end == message.len() {
            message.clone()
        } else {
            pack(&ToGuest::<G>::Piece {
                total: message.len() as u32,
                bytes: message[self.bulk_sent..end].to_vec(),
            })
        };
        self.bulk_sent = end;
        if end == message.len() {
            self.waiting[*lane as usize] -= end;
            self.bulk_sent = 0;
            self.bulk.pop_front();
        }
        Some(piece)
    }
}

/// A datagram usually has a packet to itself. Reliable messages share theirs, and fill them.
fn cost_of(channel: Channel, bytes: usize) -> usize {
    match channel {
        Channel::Datagram => bytes + PACKET_OVERHEAD,
        Channel::Reliable => bytes + bytes / 25 + 2,
    }
}
