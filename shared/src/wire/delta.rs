//! Delta compression: coding a snapshot, with no loss, against two that the guest has acknowledged.
//!
//! Most of a snapshot can be foreseen from earlier ones. Each entity is expected to carry on as it
//! moved between the two baselines, and only the error of that prediction is sent.
//!
//! One that was at 100 in tick 2 and 110 in tick 4 is expected at 140 in tick 10. If it is at 141,
//! the error is 1. An entity on a straight path costs two bits, and one at rest costs nothing.

use super::bits::{BitReader, BitWriter};
use super::residuals::{self, Residual};
use super::tracks::{FLOOR_ORDER, TrackCoder, Uses, is_same_life};
use super::{Malformed, pack, unpack};
use crate::interpolation::snapshot::{LevelList, MAX_ENTITIES, Snapshot, Track};
use crate::interpolation::transform::Transform;
use crate::{Data, Floor, Id, Pos, Tick};

// The Golomb order of each number. A value below 2^order costs order + 1 bits.

/// How many entities changed or are new: usually none.
const COUNT_ORDER: u32 = 0;
/// How many unchanged entities lie between two that changed.
const SKIP_ORDER: u32 = 2;
/// A level's number.
const LEVEL_ORDER: u32 = 2;

/// What the flags take, if any is set.
const FLAG_BITS: i64 = 7;

/// Up to two snapshots that both ends hold.
pub struct Baselines<'a, Look> {
    /// What changes are counted from. Without it, everything is sent whole.
    pub base: Option<&'a Snapshot<Look>>,
    /// An earlier one, which gives each entity's velocity.
    pub older: Option<&'a Snapshot<Look>>,
}

impl<'a, Look: Clone> Baselines<'a, Look> {
    fn tracks(&self) -> &'a [Track<Look>] {
        self.base.map_or(&[], |base| &base.tracks)
    }

    fn levels(&self) -> LevelList {
        self.base
            .map(|base| base.levels.clone())
            .unwrap_or_default()
    }

    /// A place that is probably in the guest's sight.
    fn landmark(&self) -> Pos {
        let first = self.tracks().iter().find(|track| track.parent.is_none());
        first.map_or(Pos::ZERO, |track| track.at.pos)
    }

    /// Says where a track should be at `tick`, given what it was in the base and is now. It is
    /// asked in order of id.
    fn predictor(&self, tick: Tick) -> impl FnMut(&Track<Look>, &Track<Look>) -> Transform {
        let mut older = self
            .older
            .map(|older| (older.tick, older.tracks_in_order()));
        move |old, new| {
            let is_unbroken = old.since == new.since && old.parent == new.parent;
            let Some(base) = self.base.filter(|_| is_unbroken) else {
                return new.origin;
            };
            let Some((older_tick, older_track)) = &mut older else {
                return old.at;
            };
            let (then, was) = match older_track(old.id) {
                Some(track) if track.parent != old.parent => return old.at,
                Some(track) if track.since == old.since => (*older_tick, track.at),
                _ => (old.since, old.origin),
            };
            let ahead = new.ended.unwrap_or(tick).since(base.tick);
            old.at + (old.at - was).scaled(ahead.into(), base.tick.since(then).into())
        }
    }
}

/// The front of the coding. It is one bit unless a flag is set.
#[derive(Default, PartialEq)]
struct Flags {
    is_paused: bool,
    /// Whether the positions of entities at rest are left out.
    is_sparse: bool,
    /// Whether the levels differ from the base's.
    has_levels: bool,
    uses: Uses,
}

impl Flags {
    fn write(&self, out: &mut BitWriter) {
        if !out.flag(*self != Self::default()) {
            return;
        }
        out.flag(self.is_paused);
        out.flag(self.is_sparse);
        out.flag(self.has_levels);
        out.flag(self.uses.heights);
        out.flag(self.uses.headings);
        out.flag(self.uses.floors);
        out.flag(self.uses.sight);
    }

    fn read(bits: &mut BitReader) -> Result<Self, Malformed> {
        if !bits.flag()? {
            return Ok(Self::default());
        }
        Ok(Self {
            is_paused: bits.flag()?,
            is_sparse: bits.flag()?,
            has_levels: bits.flag()?,
            uses: Uses {
                heights: bits.flag()?,
                headings: bits.flag()?,
                floors: bits.flag()?,
                sight: bits.flag()?,
            },
        })
    }
}

/// How far off the predictions are, for the entities that are in both the base and the snapshot.
#[derive(Default)]
struct Errors {
    positions: Vec<Residual<2>>,
    heights: Vec<Residual<1>>,
    headings: Vec<Residual<1>>,
}

impl Errors {
    #[inline]
    fn push(&mut self, uses: Uses, old: Transform, predicted: Transform, new: Transform) {
        self.positions.push(Residual {
            error: [
                new.pos.x.wrapping_sub(predicted.pos.x),
                new.pos.y.wrapping_sub(predicted.pos.y),
            ],
            is_resting: predicted.pos == old.pos,
        });
        if uses.heights {
            self.heights.push(Residual {
                error: [new.height.wrapping_sub(predicted.height)],
                is_resting: predicted.height == old.height,
            });
        }
        if uses.headings {
            self.headings.push(Residual {
                error: [predicted.heading.turn_to(new.heading).into()],
                is_resting: predicted.heading == old.heading,
            });
        }
    }
}

/// Codes `snapshot`: what changed, what is new, and how far off each prediction is.
pub fn encode_snapshot<Look: Data + PartialEq>(
    snapshot: &Snapshot<Look>,
    baselines: &Baselines<Look>,
) -> Vec<u8> {
    let (tick, uses) = (snapshot.tick, Uses::of(&snapshot.tracks));
    let coder = TrackCoder { tick, uses };
    let mut predict = baselines.predictor(tick);
    let mut changed = Vec::new();
    let mut added = Vec::new();
    let mut errors = Errors::default();
    errors.positions.reserve(snapshot.tracks.len());
    let mut tracks = snapshot.tracks.iter().peekable();
    for (index, old) in baselines.tracks().iter().enumerate() {
        while let Some(new) = tracks.next_if(|new| new.id < old.id) {
            added.push(new);
        }
        let Some(new) = tracks.next_if(|new| new.id == old.id) else {
            changed.push((index, old, None));
            continue;
        };
        if new.look != old.look || !is_same_life(old, new) {
            changed.push((index, old, Some(new)));
        }
        errors.push(uses, old.at, predict(old, new), new.at);
    }
    added.extend(tracks);

    let mut out = BitWriter::default();
    let flags = Flags {
        is_paused: snapshot.is_paused,
        is_sparse: residuals::saved_by_sparse(&errors.positions) > FLAG_BITS,
        has_levels: snapshot.levels != baselines.levels(),
        uses,
    };
    flags.write(&mut out);
    if flags.has_levels {
        write_levels(&mut out, &snapshot.levels);
    }

    out.count(changed.len(), COUNT_ORDER);
    let mut next_index = 0;
    for (index, old, new) in changed {
        out.count(index - next_index, SKIP_ORDER);
        next_index = index + 1;
        out.flag(new.is_some());
        let Some(new) = new else { continue };
        if out.flag(new.look != old.look) {
            out.blob(&pack(&new.look));
        }
        if out.flag(!is_same_life(old, new)) {
            coder.write_life(&mut out, new, old.origin);
        }
    }

    residuals::write(&mut out, &errors.positions, flags.is_sparse);
    if uses.heights {
        residuals::write(&mut out, &errors.heights, true);
    }
    if uses.headings {
        residuals::write(&mut out, &errors.headings, true);
    }

    out.count(added.len(), COUNT_ORDER);
    let (mut last_id, mut near) = (Id(0), baselines.landmark());
    for new in added {
        coder.write_new(&mut out, new, last_id, near);
        (last_id, near) = (new.id, new.at.pos);
    }
    out.finish()
}

/// Undoes [`encode_snapshot`], given the same baselines.
pub fn decode_snapshot<Look: Data>(
    bytes: &[u8],
    tick: Tick,
    baselines: &Baselines<Look>,
) -> Result<Snapshot<Look>, Malformed> {
    let mut bits = BitReader::new(bytes);
    let flags = Flags::read(&mut bits)?;
    let coder = TrackCoder {
        tick,
        uses: flags.uses,
    };
    let levels = if flags.has_levels {
        read_levels(&mut bits)?
    } else {
        baselines.levels()
    };

    let old_tracks = baselines.tracks();
    let mut kept: Vec<_> = old_tracks.iter().cloned().map(Some).collect();
    let mut next_index = 0;
    for _ in 0..bits.count(COUNT_ORDER, kept.len())? {
        let index = next_index + bits.count(SKIP_ORDER, kept.len())?;
        next_index = index + 1;
        let slot = kept
            .get_mut(index)
            .ok_or(Malformed("a change to an entity that isn't there"))?;
        let is_kept = bits.flag()?;
        if !is_kept {
            *slot = None;
        }
        let Some(track) = slot else { continue };
        if bits.flag()? {
            track.look = unpack(&bits.blob()?)?;
        }
        if bits.flag()? {
            coder.read_life(&mut bits, track)?;
        }
    }

    let mut predict = baselines.predictor(tick);
    let mut tracks = Vec::with_capacity(kept.len());
    let mut resting = Vec::with_capacity(kept.len());
    for (old, new) in old_tracks.iter().zip(kept) {
        let Some(mut new) = new else { continue };
        new.at = predict(old, &new);
        resting.push(Resting {
            pos: new.at.pos == old.at.pos,
            height: new.at.height == old.at.height,
            heading: new.at.heading == old.at.heading,
        });
        flags.uses.clear_unused(&mut new.at);
        tracks.push(new);
    }
    correct_predictions(&mut bits, &flags, &resting, &mut tracks)?;

    let carried_over = tracks.len();
    let (mut last_id, mut near) = (Id(0), baselines.landmark());
    let new_count = bits.count(COUNT_ORDER, MAX_ENTITIES.saturating_sub(carried_over))?;
    // A snapshot is kept for seconds, so it mustn't double its room for one newcomer.
    tracks.reserve_exact(new_count);
    for _ in 0..new_count {
        let new = coder.read_new(&mut bits, last_id, near)?;
        (last_id, near) = (new.id, new.at.pos);
        tracks.push(new);
    }
    bits.finish()?;

    if tracks.len() > carried_over {
        tracks.sort_by_key(|track| track.id);
        if tracks.windows(2).any(|two| two[0].id == two[1].id) {
            return Err(Malformed("two entities with one id"));
        }
    }
    Ok(Snapshot {
        tick,
        is_paused: flags.is_paused,
        levels,
        tracks,
    })
}

/// Which of an entity's quantities are predicted to stay as they were.
struct Resting {
    pos: bool,
    height: bool,
    heading: bool,
}

fn correct_predictions<Look>(
    bits: &mut BitReader,
    flags: &Flags,
    resting: &[Resting],
    tracks: &mut [Track<Look>],
) -> Result<(), Malformed> {
    let positions = resting.iter().map(|it| it.pos);
    residuals::read(bits, positions, flags.is_sparse, |index, [x, y]| {
        let pos = &mut tracks[index].at.pos;
        *pos = Pos::new(pos.x.wrapping_add(x), pos.y.wrapping_add(y));
    })?;
    if flags.uses.heights {
        let heights = resting.iter().map(|it| it.height);
        residuals::read(bits, heights, true, |index, [error]| {
            let at = &mut tracks[index].at;
            at.height = at.height.wrapping_add(error);
        })?;
    }
    if flags.uses.headings {
        let headings = resting.iter().map(|it| it.heading);
        residuals::read(bits, headings, true, |index, [error]| {
            let at = &mut tracks[index].at;
            at.heading = at.heading.turned(error);
        })?;
    }
    Ok(())
}

fn write_levels(out: &mut BitWriter, levels: &LevelList) {
    out.flag(*levels != LevelList::Original);
    let LevelList::Listed(list) = levels else {
        return;
    };
    out.count(list.len(), COUNT_ORDER);
    for &(floor, number) in list.iter() {
        out.unsigned(floor.0, FLOOR_ORDER);
        out.unsigned(number, LEVEL_ORDER);
    }
}

fn read_levels(bits: &mut BitReader) -> Result<LevelList, Malformed> {
    if !bits.flag()? {
        return Ok(LevelList::Original);
    }
    let mut list = Vec::new();
    for _ in 0..bits.count(COUNT_ORDER, LevelList::MAX_FLOORS)? {
        let floor = Floor(bits.unsigned(FLOOR_ORDER)?);
        list.push((floor, bits.unsigned(LEVEL_ORDER)?));
    }
    Ok(LevelList::Listed(list.into()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::interpolation::snapshot::Turnover;
    use crate::{Entity, Heading, Ride};

    /// An entity that often has nothing but a position, and often the same one.
    fn entity() -> impl Strategy<Value = Entity<u8>> {
        let coordinate = || prop_oneof![9 => Just(1), 5 => -20..20, 1 => any::<i32>()];
        let seldom = || prop_oneof![15 => Just(0), 1 => any::<i32>()];
        let place = (coordinate(), coordinate(), seldom(), seldom(), seldom());
        (place, seldom(), 0..2u8).prop_map(|((x, y, height, turn, floor), teleports, look)| {
            let mut entity = Entity::new(Id(0), Pos::new(x, y), look);
            let other = Entity::new(Id(y.unsigned_abs()), Pos::ZERO, ());
            entity.owner = (x % 3 == 0).then_some(other.id);
            entity.ride = (x % 2 == 0).then(|| Ride::on(&other, entity.pos).with_height(height));
            entity
                .with_teleports(teleports as u8)
                .with_height(height)
                .with_heading(Heading(turn as u16))
                .on_floor(Floor(floor as u32))
        })
    }

    /// Three snapshots of a world in which anything can happen from tick to tick.
    fn histories() -> impl Strategy<Value = [Snapshot<u8>; 3]> {
        let entities = prop::collection::btree_map(0..24u32, entity(), 0..24);
        let levels = prop::option::of(prop::collection::vec(any::<(u32, u32)>(), 0..3));
        let world = (1..40u32, entities, prop::option::of(0..24u32), levels);
        prop::array::uniform3(world).prop_map(|worlds| {
            let mut last = Snapshot::empty(Tick(0));
            worlds.map(|(ticks, entities, last_old_id, levels)| {
                let tick = last.tick.plus(ticks);
                let entities = entities.into_iter().map(|(id, entity)| Entity {
                    id: Id(id),
                    ..entity
                });
                last = match last_old_id {
                    Some(id) => {
                        let turnover = Turnover {
                            last_old_id: Id(id),
                            vanished: vec![Id(id)],
                        };
                        last.followed_in_sight(tick, entities, [].into_iter(), &turnover)
                    }
                    None => last.followed_by(tick, entities, [].into_iter()),
                };
                if let Some(levels) = levels {
                    let levels = levels
                        .into_iter()
                        .map(|(floor, number)| (Floor(floor), number));
                    last.levels = LevelList::Listed(levels.collect());
                }
                last.clone()
            })
        })
    }

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn coding_loses_nothing([older, base, snapshot] in histories()) {
            for (base, older) in [
                (None, None),
                (Some(&base), None),
                (Some(&base), Some(&older)),
            ] {
                let baselines = Baselines { base, older };
                let bytes = encode_snapshot(&snapshot, &baselines);
                prop_assert_eq!(
                    &decode_snapshot(&bytes, snapshot.tick, &baselines).unwrap(),
                    &snapshot
                );
            }
        }

        #[test]
        fn a_damaged_snapshot_is_refused_or_in_order(
            [older, base, snapshot] in histories(),
            at: prop::sample::Index,
            flip: u8,
        ) {
            let baselines = Baselines { base: Some(&base), older: Some(&older) };
            let mut bytes = encode_snapshot(&snapshot, &baselines);
            *at.get_mut(&mut bytes) ^= flip;
            if let Ok(read) = decode_snapshot(&bytes, snapshot.tick, &baselines) {
                prop_assert!(read.tracks.is_sorted_by(|a, b| a.id < b.id));
            }
        }
    }

    /// The bytes that tick 10 takes against ticks 2 and 4.
    fn cost(count: i32, entity: impl Fn(Id, i32) -> Entity<()>) -> usize {
        let mut last = Snapshot::empty(Tick(0));
        let [older, base, snapshot] = [2, 4, 10].map(|tick| {
            let entities = (0..count).map(|id| entity(Id(id as u32), tick));
            last = last.followed_by(Tick(tick as u32), entities, [].into_iter());
            last.clone()
        });
        let baselines = Baselines {
            base: Some(&base),
            older: Some(&older),
        };
        let bytes = encode_snapshot(&snapshot, &baselines);
        assert_eq!(decode_snapshot(&bytes, Tick(10), &baselines), Ok(snapshot));
        bytes.len()
    }

    #[test]
    fn straight_movers_cost_two_bits_each() {
        let mover = |id: Id, tick| Entity::new(id, Pos::new(id.0 as i32 * tick, -9 * tick), ());
        assert_eq!(cost(400, mover), 101);
    }

    #[test]
    fn entities_at_rest_cost_nothing() {
        let entity = |id: Id, tick| {
            let x = match id.0 {
                0..40 => tick,
                40 => tick / 10,
                _ => 0,
            };
            Entity::new(id, Pos::new(x, 5), ())
                .with_height(x + 3)
                .with_heading(Heading(77))
        };
        assert_eq!([cost(100, entity), cost(4000, entity)], [20, 20]);
    }
}
