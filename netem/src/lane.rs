//! One direction of a link in use: its model, and the count of what has crossed it.
//!
//! A packet [enters](Lane::enter), and then its fate is [settled](Lane::settle). There are two
//! steps so that a test's interceptor can be asked in between, with no lock on the lane.

use std::time::Duration;

use crate::counts::Counts;
use crate::link::Link;
use crate::luck::Luck;
use crate::model::{Arrival, Model};
use crate::packet::{Direction, DropCause, Fate, Intervention, Packet, PacketFate};

/// A longer [`Intervention::Hold`] is cut to this, which keeps deadlines from overflowing.
const MAX_HOLD: Duration = Duration::from_secs(365 * 24 * 60 * 60);

#[derive(Debug)]
pub(crate) struct Lane {
    direction: Direction,
    luck: Luck,
    model: Model,
    /// Whoever holds the packets counts them as they come out.
    pub counts: Counts,
}

/// A packet that has entered a lane, and what the model has in store for it.
#[must_use]
pub(crate) struct Crossing {
    pub packet: Packet,
    arrival: Result<Arrival, DropCause>,
}

impl Lane {
    /// A link's two lanes, indexed by [`Direction`].
    pub fn both(link: &Link, luck: Luck) -> [Self; 2] {
        Direction::BOTH.map(|direction| Self {
            direction,
            luck,
            model: Model::new(link, direction, luck),
            counts: Counts::default(),
        })
    }

    pub fn set_link(&mut self, link: &Link) {
        self.model = Model::new(link, self.direction, self.luck);
    }

    /// Takes a packet at link time `sent`, which never goes backward.
    pub fn enter(&mut self, sent: Duration, len: usize) -> Crossing {
        let arrival = self.model.carry(sent, len);
        self.count_in(sent, len, arrival)
    }

    /// The same, but a model that several lanes share stands in for this one's.
    #[cfg(not(target_family = "wasm"))]
    pub fn enter_shared(&mut self, model: &mut Model, sent: Duration, len: usize) -> Crossing {
        self.count_in(sent, len, model.carry(sent, len))
    }

    fn count_in(
        &mut self,
        sent: Duration,
        len: usize,
        arrival: Result<Arrival, DropCause>,
    ) -> Crossing {
        let packet = Packet {
            direction: self.direction,
            index: self.counts.offered.packets,
            sent,
            len,
        };
        self.counts.offered.count(len);
        Crossing { packet, arrival }
    }

    /// `hold` is called with the arrival time of each copy that is to be delivered, and
    /// whether to mark it. It says whether it had room.
    pub fn settle(
        &mut self,
        crossing: Crossing,
        ecn_capable: bool,
        mut hold: impl FnMut(Duration, bool) -> bool,
    ) -> PacketFate {
        let Crossing { packet, arrival } = crossing;
        let mark = ecn_capable && arrival.is_ok_and(|arrival| arrival.congested);
        let (fate, duplicate) = match arrival {
            Ok(arrival) if hold(arrival.at, mark) => {
                let mut duplicate = None;
                if let Some(at) = arrival.duplicate_at
                    && hold(at, mark)
                {
                    duplicate = Some(at - packet.sent);
                }
                (Fate::Delivered(arrival.at - packet.sent), duplicate)
            }
            Ok(_) => (Fate::Dropped(DropCause::Overflow), None),
            Err(cause) => (Fate::Dropped(cause), None),
        };
        if matches!(fate, Fate::Dropped(_)) {
            self.counts.dropped.count(packet.len);
        }
        if duplicate.is_some() {
            self.counts.duplicated.count(packet.len);
        }
        let marked = mark && fate.delay().is_some();
        if marked {
            self.counts.marked.count(packet.len);
        }
        PacketFate {
            packet,
            fate,
            duplicate,
            marked,
        }
    }
}

impl Crossing {
    pub fn intervene(&mut self, intervention: Intervention) {
        match (intervention, &mut self.arrival) {
            (Intervention::Drop, arrival) => *arrival = Err(DropCause::Intercepted),
            (Intervention::Hold(extra), Ok(arrival)) => {
                let extra = extra.min(MAX_HOLD);
                arrival.at += extra;
                arrival.duplicate_at = arrival.duplicate_at.map(|at| at + extra);
            }
            (Intervention::Hold(_), Err(_)) | (Intervention::Pass, _) => {}
        }
    }
}
