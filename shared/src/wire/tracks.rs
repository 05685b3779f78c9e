//! Coding what seldom changes of an entity, and all of one that is new.

use super::bits::{BitReader, BitWriter, fit};
use super::{Malformed, pack, unpack};
use crate::interpolation::snapshot::Track;
use crate::interpolation::transform::Transform;
use crate::{Data, Entity, Floor, Heading, Id, Pos, Tick};

// The Golomb order of each number. A value below 2^order costs order + 1 bits.

/// From one new id to the next.
const ID_GAP_ORDER: u32 = 1;
/// A teleport count: usually zero.
const TELEPORTS_ORDER: u32 = 0;
/// The ticks since an entity appeared or teleported.
const SINCE_ORDER: u32 = 4;
/// The ticks since it ended, plus one; zero while it lives.
const ENDED_ORDER: u32 = 0;
/// The id of its parent or its owner.
const LINK_ORDER: u32 = 8;
/// Its floor.
pub(super) const FLOOR_ORDER: u32 = 1;
/// Where it appeared: anywhere in a room.
const ORIGIN_ORDER: u32 = 13;
/// How far a new entity has come from there.
const TRAVEL_ORDER: u32 = 6;
/// A change of height.
const HEIGHT_ORDER: u32 = 4;

/// What any entity of a snapshot uses. The rest is left out, so a game pays only for what it needs.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Uses {
    pub heights: bool,
    pub headings: bool,
    pub floors: bool,
    pub sight: bool,
}

impl Uses {
    pub fn of<Look>(tracks: &[Track<Look>]) -> Self {
        let mut uses = Self::default();
        for Track {
            at,
            origin,
            floor,
            entered,
            ..
        } in tracks
        {
            uses.heights |= (at.height | origin.height) != 0;
            uses.headings |= (at.heading.0 | origin.heading.0) != 0;
            uses.floors |= *floor != Floor::FIRST;
            uses.sight |= entered;
        }
        uses
    }

    /// Clears what isn't used, though a baseline used it.
    pub fn clear_unused(self, at: &mut Transform) {
        if !self.heights {
            at.height = 0;
        }
        if !self.headings {
            at.heading = Heading(0);
        }
    }
}

/// Whether two tracks agree in all that changes only with a spawn, a teleport, a change of parent
/// or a removal.
pub(super) fn is_same_life<Look>(old: &Track<Look>, new: &Track<Look>) -> bool {
    old.teleports == new.teleports
        && old.since == new.since
        && old.origin == new.origin
        && old.ended == new.ended
        && old.parent == new.parent
        && old.owner == new.owner
        && old.floor == new.floor
        && old.entered == new.entered
}

/// Codes the tracks of one snapshot.
#[derive(Clone, Copy)]
pub(super) struct TrackCoder {
    pub tick: Tick,
    pub uses: Uses,
}

impl TrackCoder {
    /// `last_id` is that of the new entity before it, and `near` is a place in the guest's sight.
    pub fn write_new<Look: Data>(
        self,
        out: &mut BitWriter,
        new: &Track<Look>,
        last_id: Id,
        near: Pos,
    ) {
        out.unsigned(new.id.0 - last_id.0, ID_GAP_ORDER);
        out.blob(&pack(&new.look));
        self.write_life(out, new, self.likely_origin(near));
        self.write_transform(out, new.at, new.origin, TRAVEL_ORDER);
    }

    pub fn read_new<Look: Data>(
        self,
        bits: &mut BitReader,
        last_id: Id,
        near: Pos,
    ) -> Result<Track<Look>, Malformed> {
        let id = fit(u64::from(last_id.0) + bits.unsigned::<u64>(ID_GAP_ORDER)?)?;
        let entity = Entity::new(Id(id), Pos::ZERO, unpack(&bits.blob()?)?);
        let mut new = Track::new(self.tick, entity);
        new.origin = self.likely_origin(near);
        self.read_life(bits, &mut new)?;
        new.at = self.read_transform(bits, new.origin, TRAVEL_ORDER)?;
        Ok(new)
    }

    pub fn write_life<Look>(self, out: &mut BitWriter, track: &Track<Look>, old_origin: Transform) {
        out.unsigned(track.teleports, TELEPORTS_ORDER);
        out.unsigned(self.tick.since(track.since), SINCE_ORDER);
        if out.flag(track.origin != old_origin) {
            self.write_transform(out, track.origin, old_origin, ORIGIN_ORDER);
        }
        let ended = match track.ended {
            Some(ended) => u64::from(self.tick.since(ended)) + 1,
            None => 0,
        };
        out.unsigned(ended, ENDED_ORDER);
        if out.flag(track.parent.is_some() || track.owner.is_some()) {
            write_link(out, track.parent);
            write_link(out, track.owner);
        }
        if self.uses.floors {
            out.unsigned(track.floor.0, FLOOR_ORDER);
        }
        if self.uses.sight {
            out.flag(track.entered);
        }
    }

    pub fn read_life<Look>(
        self,
        bits: &mut BitReader,
        track: &mut Track<Look>,
    ) -> Result<(), Malformed> {
        let ago = |ticks: i64| fit(i64::from(self.tick.0) - ticks).map(Tick);
        track.teleports = bits.unsigned(TELEPORTS_ORDER)?;
        track.since = ago(bits.unsigned(SINCE_ORDER)?)?;
        if bits.flag()? {
            track.origin = self.read_transform(bits, track.origin, ORIGIN_ORDER)?;
        }
        track.ended = match bits.unsigned(ENDED_ORDER)? {
            0 => None,
            ticks => Some(ago(ticks - 1)?),
        };
        let has_links = bits.flag()?;
        track.parent = if has_links { read_link(bits)? } else { None };
        track.owner = if has_links { read_link(bits)? } else { None };
        track.floor = Floor::FIRST;
        if self.uses.floors {
            track.floor = Floor(bits.unsigned(FLOOR_ORDER)?);
        }
        track.entered = self.uses.sight && bits.flag()?;
        Ok(())
    }

    /// A guest's sight can be far from the world's origin.
    fn likely_origin(self, near: Pos) -> Transform {
        Transform {
            pos: if self.uses.sight { near } else { Pos::ZERO },
            ..Transform::ZERO
        }
    }

    fn write_transform(self, out: &mut BitWriter, at: Transform, from: Transform, order: u32) {
        out.signed(at.pos.x.wrapping_sub(from.pos.x).into(), order);
        out.signed(at.pos.y.wrapping_sub(from.pos.y).into(), order);
        if self.uses.heights {
            out.signed(at.height.wrapping_sub(from.height).into(), HEIGHT_ORDER);
        }
        if self.uses.headings && out.flag(at.heading != from.heading) {
            out.bits(at.heading.0.into(), u16::BITS);
        }
    }

    fn read_transform(
        self,
        bits: &mut BitReader,
        from: Transform,
        order: u32,
    ) -> Result<Transform, Malformed> {
        let mut at = from;
        self.uses.clear_unused(&mut at);
        at.pos.x = from.pos.x.wrapping_add(fit(bits.signed(order)?)?);
        at.pos.y = from.pos.y.wrapping_add(fit(bits.signed(order)?)?);
        if self.uses.heights {
            at.height = from.height.wrapping_add(fit(bits.signed(HEIGHT_ORDER)?)?);
        }
        if self.uses.headings && bits.flag()? {
            at.heading = Heading(bits.bits(u16::BITS)? as u16);
        }
        Ok(at)
    }
}

fn write_link(out: &mut BitWriter, link: Option<Id>) {
    out.flag(link.is_some());
    if let Some(Id(id)) = link {
        out.unsigned(id, LINK_ORDER);
    }
}

fn read_link(bits: &mut BitReader) -> Result<Option<Id>, Malformed> {
    if !bits.flag()? {
        return Ok(None);
    }
    Ok(Some(Id(bits.unsigned(LINK_ORDER)?)))
}
