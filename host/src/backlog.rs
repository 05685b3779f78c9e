//! The reliable messages that are waiting for one guest's budget, and which goes next.

use std::collections::VecDeque;

use backswing_shared::Game;
use backswing_shared::internal::wire::{MAX_MESSAGE_DOWN, ToGuest, pack};
use bytes::Bytes;

/// A message of up to this many bytes always goes whole.
pub(crate) const SMALL_MESSAGE: usize = 1100;

/// More than this waiting, besides levels, means that the guest will never catch up.
const MAX_BACKLOG: usize = 4 * MAX_MESSAGE_DOWN;

/// Messages keep their order within a lane. Between lanes, a small one may overtake a large one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    Verdicts,
    Events,
    Messages,
    Levels,
    /// It overtakes nothing but levels, and nothing overtakes it.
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

/// The most urgent first.
const LANES: [Lane; 5] = [
    Lane::Verdicts,
    Lane::Events,
    Lane::Messages,
    Lane::Barrier,
    Lane::Levels,
];

#[derive(Default)]
pub(crate) struct Backlog {
    /// Each message with its place in the order of all.
    lanes: [VecDeque<(u64, Bytes)>; LANES.len()],
    pushed: u64,
    count: usize,
    /// Of all but levels and barriers.
    bytes: usize,
    /// The lane whose first message is going in pieces, and how much has gone. Only one can be.
    under_way: Option<(Lane, usize)>,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn has_barrier(&self) -> bool {
        self.first_in(Lane::Barrier).is_some()
    }

    pub fn is_overflowing(&self) -> bool {
        self.bytes > MAX_BACKLOG
    }

    /// Whether a new message in `lane` has to follow one that is waiting.
    pub fn holds_up(&self, lane: Lane) -> bool {
        !self.is_empty() && self.is_behind(lane, self.pushed)
    }

    pub fn push(&mut self, lane: Lane, message: Bytes) {
        if !matches!(lane, Lane::Levels | Lane::Barrier) {
            self.bytes += message.len();
        }
        self.lanes[lane as usize].push_back((self.pushed, message));
        self.pushed += 1;
        self.count += 1;
    }

    /// A small message, or up to `most` bytes of a large one.
    pub fn next_piece<G: Game>(&mut self, most: usize) -> Option<Bytes> {
        if self.is_empty() {
            return None;
        }
        let lane = LANES.into_iter().find(|&lane| self.may_go(lane))?;
        let (_, message) = self.lanes[lane as usize].front()?;
        let sent = match self.under_way {
            Some((large, sent)) if large == lane => sent,
            _ => 0,
        };
        if sent == 0 && message.len() <= most.max(SMALL_MESSAGE) {
            return self.pop(lane);
        }
        let end = message.len().min(sent + most);
        let piece = pack(&ToGuest::<G>::Piece {
            total: message.len() as u32,
            bytes: message[sent..end].to_vec(),
        });
        self.under_way = Some((lane, end));
        if end == message.len() {
            self.under_way = None;
            self.pop(lane);
        }
        Some(piece)
    }

    fn may_go(&self, lane: Lane) -> bool {
        let Some((place, message)) = self.lanes[lane as usize].front() else {
            return false;
        };
        match self.under_way {
            Some((large, _)) if large == lane => true,
            Some(_) if message.len() > SMALL_MESSAGE => false,
            _ => !self.is_behind(lane, *place),
        }
    }

    /// Whether a message that has this place must wait for an earlier one.
    fn is_behind(&self, lane: Lane, place: u64) -> bool {
        let has_earlier = |other| self.first_in(other).is_some_and(|first| first < place);
        match lane {
            Lane::Barrier => LANES
                .into_iter()
                .any(|other| other != Lane::Levels && has_earlier(other)),
            _ => has_earlier(lane) || has_earlier(Lane::Barrier),
        }
    }

    fn first_in(&self, lane: Lane) -> Option<u64> {
        self.lanes[lane as usize].front().map(|&(place, _)| place)
    }

    fn pop(&mut self, lane: Lane) -> Option<Bytes> {
        let (_, message) = self.lanes[lane as usize].pop_front()?;
        self.count -= 1;
        if !matches!(lane, Lane::Levels | Lane::Barrier) {
            self.bytes -= message.len();
        }
        Some(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which lane would go next, each time that one has been emptied.
    fn order(backlog: &mut Backlog) -> Vec<Lane> {
        let mut order = Vec::new();
        while let Some(lane) = LANES.into_iter().find(|&lane| backlog.may_go(lane)) {
            backlog.under_way.take_if(|(large, _)| *large == lane);
            backlog.pop(lane);
            order.push(lane);
        }
        order
    }

    #[test]
    fn small_messages_and_a_farewell_pass_a_level_that_is_under_way() {
        use Lane::*;
        let mut backlog = Backlog::default();
        backlog.push(Levels, vec![0; 5000].into());
        backlog.under_way = Some((Levels, 100));
        for lane in [Messages, Events, Verdicts, Barrier, Verdicts] {
            backlog.push(lane, vec![0; 10].into());
        }
        let expected = [Verdicts, Events, Messages, Barrier, Verdicts, Levels];
        assert_eq!(order(&mut backlog), expected);
        assert!(backlog.is_empty() && !backlog.holds_up(Barrier));
    }

    #[test]
    fn a_large_message_waits_for_the_one_under_way_and_holds_up_only_its_own_lane() {
        use Lane::*;
        let mut backlog = Backlog::default();
        backlog.push(Levels, vec![0; 5000].into());
        backlog.under_way = Some((Levels, 100));
        backlog.push(Messages, vec![0; 5000].into());
        assert!(backlog.holds_up(Messages) && !backlog.holds_up(Events));
        assert_eq!(order(&mut backlog), [Levels, Messages]);
    }
}
