//! A floor's tiles, and what is fixed to them.

use crate::draw::art::dungeon::{LITTER_KINDS, SEAL_RADIUS, SIDE};
use crate::draw::geometry::scatter;
use crate::draw::scenery::fire;
use crate::draw::sprite::{Prop, Sprite, Surface};
use crate::draw::{Area, Camera, Color, DrawList, Point, Style, sheet};
use crate::dungeon::{FLOORS, Map, Tile};

/// What is on a tile can reach this far, so those just outside the picture are drawn too.
const MARGIN: i32 = SEAL_RADIUS;
/// How much of a pit's far side shows.
const LEDGE: i32 = 12;

/// Draws the ground, and gives the footprints of the pillars, which stand among the bodies.
pub fn draw(list: &mut DrawList, depth: u8, camera: Camera, ms: u64) -> Vec<Area> {
    let (depth, map) = (depth.clamp(1, FLOORS), Map::at(depth));
    let shown = camera.area().grown(MARGIN);
    let [left, top, right, bottom] =
        [shown.x, shown.y, shown.right(), shown.bottom()].map(|dots| dots.div_euclid(SIDE));
    let cells = Area::new(left, top, right - left + 1, bottom - top + 1);
    for cell in cells.points() {
        ground(list, map, depth, cell, ms);
    }

    let mut pillars = Vec::new();
    for cell in cells.points() {
        let (tile, area) = (map.tile(cell.x, cell.y), area_of(cell));
        let middle = Point::new(area.x + SIDE / 2, area.y + SIDE / 2);
        let prop =
            |list: &mut DrawList, prop, at| list.sprite(Sprite::Prop(prop), at, Style::PLAIN);
        let luck = scatter(cell.x + 200 * i32::from(depth), cell.y);
        match tile.letter {
            b'T' => pillars.push(area),
            b'@' | b'Z' | b'K' => prop(list, Prop::Seal, middle),
            b'>' => {
                prop(list, Prop::Seal, middle);
                prop(list, Prop::Stairs, middle);
            }
            b'f' => {
                list.ring(middle, 11, 1, Color::SKY.with_alpha(150));
                list.ring(middle, 7, 1, Color::SKY.with_alpha(90));
            }
            b'.' if luck % 9 == 0 => {
                let at = middle.moved(luck / 13 % 13 - 6, luck / 200 % 13 - 6);
                prop(list, Prop::Litter(luck as usize / 31 % LITTER_KINDS), at);
            }
            b'#' if has_face(map, cell) && !map.tile(cell.x, cell.y + 1).is_secret => {
                match cell.x % 8 {
                    0 | 4 => {
                        prop(list, Prop::Sconce, middle.moved(0, 3));
                        fire(list, middle.moved(0, -3), ms);
                    }
                    2 => prop(list, Prop::Banner, middle),
                    _ => {}
                }
            }
            _ => {}
        }
        if tile.is_secret {
            list.fill(area, Color::INK.with_alpha(120));
        }
    }
    darken(list, camera);
    pillars
}

/// Darkens the edges of the ground. What stands on it stays bright, since it may have to be dodged.
fn darken(list: &mut DrawList, camera: Camera) {
    list.part(
        sheet().area(Sprite::Prop(Prop::Gloom)),
        camera.corner,
        Style::PLAIN,
    );
}

fn ground(list: &mut DrawList, map: &Map, depth: u8, cell: Point, ms: u64) {
    let area = area_of(cell);
    let near = |right, down| map.tile(cell.x + right, cell.y + down);
    let lay = |list: &mut DrawList, surface, height, shift: i32| {
        let picture = sheet().area(Sprite::Ground { depth, surface });
        let (x, y) = (
            (area.x + shift * SIDE).rem_euclid(picture.w),
            area.y.rem_euclid(picture.h),
        );
        let from = Area::new(picture.x + x, picture.y + y, SIDE, height);
        list.part(from, Point::new(area.x, area.y), Style::PLAIN);
    };
    let tile = near(0, 0);

    if has_face(map, cell) {
        lay(list, Surface::Face, SIDE, 0);
        list.fill(Area { h: 2, ..area }, Color::SILVER.with_alpha(110));
    } else if is_rock(tile) {
        lay(list, Surface::Top, SIDE, 0);
        let is_open =
            |right, down| !is_rock(near(right, down)) || has_face(map, cell.moved(right, down));
        let rims = [
            (is_open(-1, 0), Area { w: 3, ..area }),
            (
                is_open(1, 0),
                Area {
                    x: area.right() - 3,
                    w: 3,
                    ..area
                },
            ),
            (is_open(0, -1), Area { h: 3, ..area }),
        ];
        for (_, rim) in rims.into_iter().filter(|&(is_open, _)| is_open) {
            list.fill(rim, Color::ASH);
        }
    } else if tile.is_pit() {
        // What is in the pit stirs now and then, and each row in its own time.
        let stir = (ms / 150).wrapping_add(cell.y.unsigned_abs().into()) / 6 % 6;
        lay(list, Surface::Depths, SIDE, stir as i32);
        if !near(0, -1).is_pit() {
            lay(list, Surface::Face, LEDGE, 0);
            list.fill(Area { h: LEDGE, ..area }, Color::INK.with_alpha(120));
            list.fill(
                Area {
                    y: area.y + LEDGE / 2,
                    h: LEDGE,
                    ..area
                },
                Color::INK.with_alpha(110),
            );
        }
        if tile.letter == b'~' {
            list.fill(
                Area {
                    y: area.y + SIDE / 2,
                    h: 1,
                    ..area
                },
                Color::STEEL.with_alpha(150),
            );
        }
    } else {
        lay(list, Surface::Floor, SIDE, 0);
        let (shade, lip) = (Color::INK.with_alpha(80), Color::SILVER.with_alpha(90));
        let edges = [
            (is_rock(near(0, -1)), Area { h: 6, ..area }, shade),
            (is_rock(near(-1, 0)), Area { w: 4, ..area }, shade),
            (near(0, -1).is_pit(), Area { h: 1, ..area }, lip),
            (near(-1, 0).is_pit(), Area { w: 1, ..area }, lip),
            (
                near(0, 1).is_pit(),
                Area {
                    y: area.bottom() - 1,
                    h: 1,
                    ..area
                },
                lip,
            ),
            (
                near(1, 0).is_pit(),
                Area {
                    x: area.right() - 1,
                    w: 1,
                    ..area
                },
                lip,
            ),
        ];
        for (_, edge, color) in edges.into_iter().filter(|&(is_there, ..)| is_there) {
            list.fill(edge, color);
        }
    }
}

fn is_rock(tile: Tile) -> bool {
    tile.letter == b'#'
}

/// A wall is seen from the front where there is floor below it, and otherwise from above.
fn has_face(map: &Map, cell: Point) -> bool {
    is_rock(map.tile(cell.x, cell.y)) && !is_rock(map.tile(cell.x, cell.y + 1))
}

fn area_of(cell: Point) -> Area {
    Area::new(cell.x * SIDE, cell.y * SIDE, SIDE, SIDE)
}
