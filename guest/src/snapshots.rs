//! The snapshots that have arrived: put together, decoded, and kept for a while.

use std::sync::Arc;

use backswing_shared::internal::interpolation::{KEPT_TICKS, Snapshot};
use backswing_shared::internal::wire::{
    Ack, Baselines, Malformed, Reassembler, SnapshotHead, decode_snapshot, unpack_front,
};
use backswing_shared::{Channel, Game, Id, Span, Tick};

pub(crate) struct Snapshots<G: Game> {
    parts: Reassembler,
    /// Apart from the others, which would crowd out a keyframe that is slow to come.
    keyframe_parts: Reassembler,
    keyframes: u32,
    /// Oldest first, and in step with `held`.
    ticks: Vec<Tick>,
    held: Vec<Arc<Snapshot<G::Look>>>,
    newest_arrived: Span,
    count: u8,
}

/// A snapshot that has just become whole.
pub(crate) struct ReceivedSnapshot<Player> {
    pub tick: Tick,
    pub head: SnapshotHead<Player>,
    pub is_newest: bool,
}

impl<G: Game> Snapshots<G> {
    pub fn new() -> Self {
        Self {
            parts: Reassembler::default(),
            keyframe_parts: Reassembler::default(),
            keyframes: 0,
            ticks: Vec::new(),
            held: Vec::new(),
            newest_arrived: Span::ZERO,
            count: 0,
        }
    }

    /// Takes a part of a snapshot. Those that come by the reliable channel make a keyframe.
    pub fn handle_part(
        &mut self,
        now: Span,
        channel: Channel,
        part: &[u8],
    ) -> Result<Option<ReceivedSnapshot<G::Player>>, Malformed> {
        let parts = match channel {
            Channel::Datagram => &mut self.parts,
            Channel::Reliable => &mut self.keyframe_parts,
        };
        let Some((tick, bytes)) = parts.insert(part)? else {
            return Ok(None);
        };
        if channel == Channel::Reliable {
            self.keyframes = self.keyframes.saturating_add(1);
        }
        let Err(place) = self.ticks.binary_search(&tick) else {
            return Ok(None);
        };
        let (head, entities) = unpack_front::<SnapshotHead<G::Player>>(&bytes)?;
        let baseline = |age: u32| match age {
            0 => Some(None),
            _ => self
                .get(Tick(tick.0.checked_sub(age)?))
                .map(|base| Some(&**base)),
        };
        // It has overtaken the keyframe that it is coded against, or is seconds late.
        let (Some(base), Some(older)) = (baseline(head.base_age), baseline(head.older_age)) else {
            return Ok(None);
        };
        let snapshot = decode_snapshot(entities, tick, &Baselines { base, older })?;

        let is_newest = place == self.ticks.len();
        self.ticks.insert(place, tick);
        self.held.insert(place, Arc::new(snapshot));
        let newest = self.newest();
        let expired = self
            .ticks
            .partition_point(|&old| newest.since(old) > KEPT_TICKS);
        self.ticks.drain(..expired);
        self.held.drain(..expired);

        self.count = self.count.wrapping_add(1);
        if is_newest {
            self.newest_arrived = now;
        }
        Ok(Some(ReceivedSnapshot {
            tick,
            head,
            is_newest,
        }))
    }

    /// How many keyframes have arrived.
    pub fn keyframes(&self) -> u32 {
        self.keyframes
    }

    /// The bytes that have come of a keyframe, and about how many it has.
    pub fn keyframe_progress(&self) -> Option<(usize, usize)> {
        self.keyframe_parts.progress()
    }

    pub fn get(&self, tick: Tick) -> Option<&Arc<Snapshot<G::Look>>> {
        self.held.get(self.ticks.binary_search(&tick).ok()?)
    }

    pub fn ticks(&self) -> &[Tick] {
        &self.ticks
    }

    pub fn newest(&self) -> Tick {
        self.ticks.last().copied().unwrap_or_default()
    }

    /// Whether an entity that we once drew is known to have been removed by `tick`.
    pub fn had_ended(&self, id: Id, tick: Tick) -> bool {
        let track = self.held.last().and_then(|newest| newest.track(id));
        track.is_none_or(|track| track.ended.is_some_and(|ended| ended <= tick))
    }

    /// How long it is since a newer snapshot came.
    pub fn silence(&self, now: Span) -> Span {
        now - self.newest_arrived
    }

    pub fn ack(&self, now: Span, buffer: Span) -> Ack {
        Ack {
            newest: self.newest(),
            held: self.silence(now),
            count: self.count,
            buffer,
        }
    }
}
