//! The room, its torches and its pillars.

use std::time::Duration;

use backswing_shared::Rect;

use super::animation::cycle;
use super::art::room::{BLOCK, TORCHES};
use super::art::things::FLAME_FRAMES;
use super::sprite::Sprite;
use super::{Area, Camera, Color, DrawList, Point, Style, sheet};

/// How far above its footprint a pillar's top is drawn. Any more would hide a player behind it.
const PILLAR_HEIGHT: i32 = 12;
/// A pillar at least this wide and deep carries a fire.
const BRAZIER_ROOM: i32 = 24;

/// The room with nothing in it but its torches, as they burn at `time`.
pub fn empty_room(time: Duration) -> DrawList {
    let mut list = DrawList::default();
    room(&mut list, time);
    list
}

pub(super) fn room(list: &mut DrawList, time: Duration) {
    list.part(sheet().area(Sprite::Room), Point::default(), Style::PLAIN);
    for torch in TORCHES {
        fire(list, torch, time.as_millis() as u64);
    }
}

/// Flagstones as far as `bounds`, and darkness beyond.
pub(super) fn plain(list: &mut DrawList, bounds: Rect, camera: Camera) {
    list.fill(camera.area(), Color::INK);
    let (paving, shown) = (
        sheet().area(Sprite::Paving),
        Area::of(bounds).within(camera.area()),
    );
    let top = shown.y - shown.y.rem_euclid(paving.h);
    let left = shown.x - shown.x.rem_euclid(paving.w);
    for y in (top..shown.bottom()).step_by(paving.h as usize) {
        for x in (left..shown.right()).step_by(paving.w as usize) {
            let part = Area::new(x, y, paving.w, paving.h).within(shown);
            let from = part.moved(Point::new(paving.x - x, paving.y - y));
            list.part(from, Point::new(part.x, part.y), Style::PLAIN);
        }
    }
}

/// The floor that a pillar stands on, if any of it can be seen.
pub(super) fn footprint(pillar: Rect, camera: Camera) -> Option<Area> {
    Some(Area::of(pillar).within(camera.area().grown(BLOCK))).filter(|area| area.w > 0)
}

pub(super) fn pillar_shadow(list: &mut DrawList, base: Area) {
    list.fill(
        Area::new(base.x + 2, base.y - 4, base.w + 4, base.h + 8),
        Color::INK.with_alpha(90),
    );
}

pub(super) fn pillar(list: &mut DrawList, base: Area, ms: u64) {
    let top = Area {
        y: base.y - PILLAR_HEIGHT,
        ..base
    };
    let front = Area {
        y: top.bottom(),
        h: PILLAR_HEIGHT,
        ..base
    };
    list.fill(
        Area {
            h: top.h + front.h,
            ..top
        }
        .grown(1),
        Color::INK,
    );
    list.fill(top, Color::STEEL);
    list.fill(Area { h: 1, ..top }, Color::SILVER);
    list.fill(top.grown(-2), Color::STONE);
    tile(list, Sprite::PillarTop, top.grown(-3));
    tile(list, Sprite::PillarFront, front);
    list.fill(Area { h: 2, ..front }, Color::INK.with_alpha(110));
    list.fill(
        Area {
            y: front.bottom() - 3,
            h: 3,
            ..front
        },
        Color::INK.with_alpha(60),
    );
    if top.w.min(top.h) >= BRAZIER_ROOM {
        let middle = Point::new(top.x + top.w / 2, top.y + top.h / 2);
        list.sprite(
            Sprite::Shadow { radius: 7 },
            middle.moved(1, 5),
            Style::PLAIN,
        );
        list.sprite(Sprite::Brazier, middle.moved(0, 2), Style::PLAIN);
        fire(list, middle.moved(0, -4), ms);
    }
}

fn tile(list: &mut DrawList, stone: Sprite, area: Area) {
    let block = sheet().area(stone);
    for y in area.rows().step_by(BLOCK as usize) {
        for x in area.columns().step_by(BLOCK as usize) {
            let part = Area {
                w: BLOCK.min(area.right() - x),
                h: BLOCK.min(area.bottom() - y),
                ..block
            };
            list.part(part, Point::new(x, y), Style::PLAIN);
        }
    }
}

pub(super) fn fire(list: &mut DrawList, at: Point, ms: u64) {
    const FLICKER: [u8; FLAME_FRAMES] = [255, 225, 205, 235];
    // Each fire keeps its own time.
    let frame = cycle(
        ms.wrapping_add((at.x + at.y).unsigned_abs().into()),
        110,
        FLAME_FRAMES,
    );
    list.sprite(Sprite::Glow, at, Style::faded(FLICKER[frame]));
    list.sprite(Sprite::Flame(frame), at, Style::PLAIN);
}
