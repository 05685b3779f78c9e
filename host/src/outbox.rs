//! What waits to be polled from a host.

use std::collections::{BTreeMap, VecDeque};

use backswing_shared::internal::rate_limit::TokenBucket;
use backswing_shared::internal::wire::{MAX_MESSAGE_DOWN, ToGuest, check_size, pack};
use backswing_shared::{Channel, Game, HostTime};
use bytes::Bytes;

use crate::backlog::Lane;
use crate::events::{Happening, HostEvent, Notice, Peer, Transmit};
use crate::metrics::Metrics;
use crate::options::HostOptions;
use crate::probe::Probe;
use crate::send_queue::SendQueue;

const NOTICES_PER_SECOND: i64 = 20;

pub(crate) struct Outbox {
    pub transmits: VecDeque<Transmit>,
    /// What is waiting for each connection's budget.
    pub queues: BTreeMap<Peer, SendQueue>,
    pub events: VecDeque<HostEvent>,
    /// Counted apart from the notices, of which a flood is cut short.
    pub metrics: Metrics,
    probed: bool,
    /// Over all guests, since one that joins again and again starts afresh each time.
    notices: TokenBucket,
}

impl Outbox {
    pub fn new(options: &HostOptions) -> Self {
        // Enough at once for every slot to be taken and given up, twice.
        let notices = TokenBucket::new(NOTICES_PER_SECOND, 100 + 4 * options.max_guests as i64);
        Self {
            transmits: VecDeque::new(),
            queues: BTreeMap::new(),
            events: VecDeque::new(),
            metrics: Metrics::new(),
            probed: options.probed,
            notices,
        }
    }

    /// Sends a reliable message, unless it is too large.
    pub fn tell<G: Game>(&mut self, peers: impl IntoIterator<Item = Peer>, message: &ToGuest<G>) {
        let bytes = pack(message);
        let what = match message {
            ToGuest::Event(..) | ToGuest::EventOn(..) => "an event",
            ToGuest::Ruling(_) => "a decision",
            _ => "a message",
        };
        if let Err(error) = check_size(what, bytes.len(), MAX_MESSAGE_DOWN) {
            self.events.push_back(HostEvent::NotSent(error.into()));
            return;
        }
        self.tell_packed(peers, Lane::of(message), &bytes);
    }

    /// Sends a reliable message now, or queues it behind the budget.
    pub fn tell_packed(
        &mut self,
        peers: impl IntoIterator<Item = Peer>,
        lane: Lane,
        bytes: &Bytes,
    ) {
        for peer in peers {
            if let Some(queue) = self.queues.get_mut(&peer)
                && let Some(bytes) = queue.offer(lane, bytes.clone())
            {
                self.transmits
                    .push_back(Transmit::Message(peer, Channel::Reliable, bytes));
            }
        }
    }

    pub fn notice(&mut self, at: HostTime, guest: Option<&str>, what: Happening) {
        if self.notices.spend(at, 1) {
            self.events.push_back(HostEvent::Noticed(Notice {
                at,
                guest: guest.map(str::to_owned),
                what,
            }));
        }
    }

    pub fn probe(&mut self, probe: Probe) {
        if self.probed {
            self.events.push_back(HostEvent::Probe(probe));
        }
    }
}
