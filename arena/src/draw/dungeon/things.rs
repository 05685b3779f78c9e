//! Fittings, loot, and what players own.

use backswing_shared::Entity;

use crate::draw::animation::cycle;
use crate::draw::art::direction;
use crate::draw::art::dungeon::SIDE;
use crate::draw::sprite::{Icon, Prop, Sprite};
use crate::draw::{Area, Color, DrawList, Point, Style, dots};
use crate::dungeon::storey::GATE_HEIGHT;
use crate::dungeon::{Loot, Thing};
use crate::{Angle, Look};

/// Where a gate's bars stand in its tile, from back to front.
const BARS: [(i32, i32); 8] = [
    (-6, -9),
    (6, -9),
    (-6, -3),
    (6, -3),
    (-6, 3),
    (6, 3),
    (-6, 9),
    (6, 9),
];

/// How far below its position it meets the floor. What is carried is in front of its carrier.
pub fn depth(thing: Thing) -> i32 {
    match thing {
        Thing::Carried => 8,
        Thing::Gate { .. } | Thing::Door { .. } | Thing::Rubble => -SIDE / 2,
        _ => 4,
    }
}

/// What lies flat, under every shadow.
pub fn draw_flat(list: &mut DrawList, entity: &Entity<Look>, thing: Thing) {
    let at = Point::of(entity.pos);
    match thing {
        Thing::Plate { .. } => list.sprite(Sprite::Thing(thing), at, Style::PLAIN),
        Thing::Ferry => list.sprite(Sprite::Thing(thing), at.moved(0, 2), Style::PLAIN),
        Thing::Door { is_open: true } => {
            list.sprite(
                Sprite::Thing(Thing::Door { is_open: false }),
                at,
                Style::faded(40),
            );
        }
        Thing::Gate { .. } => {
            list.fill(
                Area::new(at.x, at.y, 0, 0).grown(SIDE / 2),
                Color::INK.with_alpha(60),
            );
            for (right, down) in BARS {
                list.fill(
                    Area::new(at.x + right - 2, at.y + down - 1, 5, 3),
                    Color::INK,
                );
            }
        }
        _ => {}
    }
}

pub fn draw_shadow(list: &mut DrawList, entity: &Entity<Look>, thing: Thing) {
    let (radius, down) = match thing {
        Thing::Crate | Thing::Carried | Thing::Chest { .. } | Thing::Lever { .. } => (10, 7),
        Thing::Pot | Thing::Crown => (7, 6),
        Thing::Loot(_) | Thing::Bomb | Thing::Arrow => (4, 5),
        _ => return,
    };
    list.sprite(
        Sprite::Shadow { radius },
        Point::of(entity.pos).moved(0, down),
        Style::PLAIN,
    );
}

pub fn draw(list: &mut DrawList, entity: &Entity<Look>, thing: Thing, ms: u64) {
    let base = Point::of(entity.pos);
    let at = base.moved(0, -dots(entity.height));
    let afloat = at.moved(0, -[1, 2, 3, 2][cycle(ms, 160, 4)]);
    let upward = direction(Angle::degrees(-45));
    let (sprite, at) = match thing {
        Thing::Plate { .. } | Thing::Ferry | Thing::Door { is_open: true } => return,
        Thing::Gate { .. } => return bars(list, base, dots(entity.height.clamp(0, GATE_HEIGHT))),
        Thing::Arrow => (
            Sprite::Prop(Prop::Arrow(direction(entity.heading.into()))),
            at,
        ),
        Thing::Carried => (Sprite::Thing(Thing::Crate), at),
        Thing::Loot(Loot::Heart) => (Sprite::Icon(Icon::Heart), afloat),
        Thing::Loot(Loot::Sword) => (Sprite::Sword { direction: upward }, afloat),
        Thing::Loot(Loot::Bow) => (Sprite::Crossbow { direction: upward }, afloat),
        Thing::Loot(Loot::Coin) | Thing::Crown => (Sprite::Thing(thing), afloat),
        _ => (Sprite::Thing(thing), at),
    };
    if matches!(
        thing,
        Thing::Crystal { is_lit: true } | Thing::Crown | Thing::Loot(Loot::Sword | Loot::Bow)
    ) {
        let color = if thing == Thing::Crown {
            Color::GOLD
        } else {
            Color::ICE
        };
        for radius in [12, 19 + cycle(ms, 200, 2) as i32] {
            list.ring(at, radius, radius, color.with_alpha(36));
        }
    }
    let is_blinking = thing == Thing::Bomb && cycle(ms, 90, 2) == 0;
    list.sprite(
        sprite,
        at,
        if is_blinking {
            Color::PINK.into()
        } else {
            Style::PLAIN
        },
    );
}

fn bars(list: &mut DrawList, at: Point, height: i32) {
    if height == 0 {
        return;
    }
    for (right, down) in BARS {
        let bar = Area::new(at.x + right - 1, at.y + down - height, 3, height);
        list.fill(bar.grown(1), Color::INK);
        list.fill(bar, Color::STEEL);
        list.fill(Area { w: 1, ..bar }, Color::SILVER);
        list.fill(
            Area {
                h: height.min(2),
                ..bar
            },
            Color::GOLD,
        );
    }
}
