//! Players, creatures and bullets: which sprite shows each look.
//!
//! A body is centred on its entity's position, so what looks like a hit is one.

use backswing_shared::internal::text::MAX_NAME_CHARS;
use backswing_shared::{Entity, TICKS_PER_SECOND};

use super::animation::cycle;
use super::art::creatures::{ROAMING, WINDING_UP};
use super::art::direction;
use super::art::heroes::{ROLL_FRAMES, WALK_FRAMES};
use super::art::things::{BULLET_FRAMES, PORTAL_FRAMES};
use super::color::CLOAKS;
use super::sprite::{Figure, Finish, Icon, Side, Sprite};
use super::{Area, Color, DrawList, Frame, Point, Style, dots, dungeon, sheet};
use crate::creatures::{RISING_TICKS, SLAM_WIND_UP_TICKS};
use crate::dungeon::Thing;
use crate::{
    Angle, Look, MAX_HEALTH, Mood, PLAYER_RADIUS, Pose, REVIVE_RANGE, SWING_SPREAD, Scene, Species,
};

/// How long a creature takes to come up through the floor. It then stands a moment before it moves.
const RISING_MS: i32 = ticks_to_ms(RISING_TICKS) * 4 / 5;
/// How long the circle that warns of a golem's slam takes to fill.
const SLAM_WARNING_MS: i32 = ticks_to_ms(SLAM_WIND_UP_TICKS);
const SLAM_WARNING_RADIUS: i32 = 34;

/// Where an entity meets the floor.
pub(super) fn feet(entity: &Entity<Look>) -> Point {
    let drop = match entity.look {
        Look::Player {
            pose: Pose::Down, ..
        } => 4,
        Look::Creature {
            species: Species::Slime,
            ..
        } => 5,
        Look::Creature {
            species: Species::Bat,
            ..
        } => 11,
        Look::Creature {
            species: Species::Wisp,
            ..
        }
        | Look::Bullet { .. } => 8,
        Look::Thing(thing) => dungeon::things::depth(thing),
        look => dots(look.radius()),
    };
    Point::of(entity.pos).moved(0, drop)
}

/// Shadows, and the marks that say where to stand and where not to.
pub(super) fn draw_on_floor(list: &mut DrawList, frame: &Frame, entity: &Entity<Look>) {
    let (at, ms) = (Point::of(entity.pos), own_time(frame, entity));
    match entity.look {
        Look::Thing(thing) => return dungeon::things::draw_shadow(list, entity, thing),
        Look::Boss(boss) => return dungeon::boss::draw_shadow(list, entity, boss),
        Look::Creature {
            mood: Mood::Rising, ..
        } => {
            return list.sprite(
                Sprite::Portal(cycle(ms, 90, PORTAL_FRAMES)),
                feet(entity),
                Style::PLAIN,
            );
        }
        Look::Creature {
            species: Species::Golem,
            mood: Mood::WindingUp,
            ..
        } => {
            let filled = SLAM_WARNING_RADIUS
                * frame.effects.mood_ms(entity.id).min(SLAM_WARNING_MS)
                / SLAM_WARNING_MS;
            list.ring(at, filled, filled, Color::RED.with_alpha(70));
            list.ring(at, SLAM_WARNING_RADIUS, 1, Color::RED);
        }
        Look::Player {
            pose: Pose::Down, ..
        } if matches!(frame.level.scene, Scene::Waves | Scene::Dungeon(_)) => {
            const DASH: i32 = Angle::FULL_TURN / 16;
            let turn = cycle(ms, 30, DASH as usize) as i32;
            for start in (turn..Angle::FULL_TURN).step_by(DASH as usize) {
                list.arc(
                    at,
                    dots(REVIVE_RANGE),
                    1,
                    Angle::new(start),
                    DASH / 2,
                    Color::LIME.with_alpha(130),
                );
            }
        }
        _ => {}
    }
    list.sprite(
        Sprite::Shadow {
            radius: dots(entity.look.radius()),
        },
        feet(entity),
        Style::PLAIN,
    );
}

pub(super) fn draw(list: &mut DrawList, frame: &Frame, entity: &Entity<Look>) {
    match entity.look {
        Look::Player {
            tint, facing, pose, ..
        } => player(list, frame, entity, cloak(tint), facing, pose),
        Look::Creature { species, mood, .. } => creature(list, frame, entity, species, mood),
        Look::Thing(thing) => dungeon::things::draw(list, entity, thing, own_time(frame, entity)),
        Look::Boss(boss) => dungeon::boss::draw(list, entity, boss, own_time(frame, entity)),
        Look::Bullet { kind, heading } => {
            let frame = cycle(own_time(frame, entity), 80, BULLET_FRAMES);
            let sprite = Sprite::Bullet {
                kind,
                direction: direction(heading),
                frame,
            };
            list.sprite(sprite, Point::of(entity.pos), Style::PLAIN);
        }
    }
}

/// What floats over a head: a name, a health bar, a warning.
pub(super) fn draw_label(list: &mut DrawList, frame: &Frame, entity: &Entity<Look>) {
    let (at, radius) = (Point::of(entity.pos), dots(entity.look.radius()));
    let bob = cycle(frame.effects.now_ms(), 250, 2) as i32;
    match entity.look {
        Look::Player {
            tint, pose, health, ..
        } => {
            let [light, ..] = CLOAKS[cloak(tint)];
            let is_overhead = |other: &Entity<Look>| {
                other.look == Look::Thing(Thing::Carried)
                    && other.height > 0
                    && other.pos.distance(entity.pos) < PLAYER_RADIUS
            };
            let has_crate =
                frame.level.scene.depth().is_some() && frame.entities.iter().any(is_overhead);
            let mut above = at.moved(0, if has_crate { -27 } else { -13 });
            if pose == Pose::Down
                && let Some(percent) = frame.effects.revival(entity.id)
            {
                list.ring(at, 14, 4, Color::INK);
                list.arc(
                    at,
                    13,
                    2,
                    Angle::UP,
                    Angle::FULL_TURN * i32::from(percent) / 100,
                    Color::LIME,
                );
                above.y -= 4;
            } else if pose == Pose::Down {
                list.sprite(
                    Sprite::Icon(Icon::Cross),
                    at.moved(0, -8 - bob),
                    Style::PLAIN,
                );
                above.y -= 3;
            } else if health < MAX_HEALTH {
                health_bar(list, above, 12, health, MAX_HEALTH, Color::GREEN);
                above.y -= 3;
            }
            if let Some(name) = frame.names.get(&entity.id) {
                above.y -= 7;
                list.centred_text(
                    above,
                    &name.chars().take(MAX_NAME_CHARS).collect::<String>(),
                    light,
                );
            }
            if frame.is_me(entity.id) {
                list.sprite(
                    Sprite::Icon(Icon::Marker),
                    above.moved(0, -5 - bob),
                    light.into(),
                );
            }
        }
        Look::Creature {
            species,
            mood,
            health,
        } => {
            if health < species.health() {
                health_bar(
                    list,
                    at.moved(0, -radius - 4),
                    2 * radius - 2,
                    health,
                    species.health(),
                    Color::RED,
                );
            }
            if mood == Mood::WindingUp {
                list.sprite(
                    Sprite::Icon(Icon::Alarm),
                    at.moved(0, -radius - 10 - bob),
                    Style::PLAIN,
                );
            }
        }
        Look::Bullet { .. } | Look::Thing(_) | Look::Boss(_) => {}
    }
}

fn player(
    list: &mut DrawList,
    frame: &Frame,
    entity: &Entity<Look>,
    cloak: usize,
    facing: Angle,
    pose: Pose,
) {
    let (at, ms) = (Point::of(entity.pos), own_time(frame, entity));
    let at = at.moved(0, -dots(entity.height));
    let ahead = facing.way(100);
    let side = match ahead.y {
        ..-75 => Side::Back,
        76.. => Side::Front,
        _ => Side::Right,
    };
    let stride = cycle(ms, 90, WALK_FRAMES);
    let (figure, lift) = match pose {
        Pose::Down => (Figure::Fallen, 0),
        Pose::Rolling => (Figure::Rolled(cycle(ms, 45, ROLL_FRAMES)), -1),
        Pose::Walking => (
            Figure::Upright {
                side,
                legs: 1 + stride,
            },
            1 + stride as i32 % 2,
        ),
        Pose::Swinging | Pose::Shooting | Pose::Hurt => (Figure::Upright { side, legs: 1 }, 1),
        Pose::Standing => (Figure::Upright { side, legs: 0 }, 1),
    };
    let finish = match pose {
        Pose::Hurt if cycle(ms, 50, 2) == 0 => Finish::Warning,
        Pose::Hurt => Finish::Flash,
        _ => Finish::Plain,
    };
    let faces_left = ahead.x < 0 && pose != Pose::Down;

    // Where the weapon points, where it is held, and how far out.
    let mirror = |degrees: i32| Angle::degrees(if faces_left { -degrees } else { degrees });
    let sword = |points: Angle, held: Angle, reach| {
        (
            Sprite::Sword {
                direction: direction(points),
            },
            held,
            reach,
        )
    };
    let weapon = match (pose, frame.effects.blade(entity.id)) {
        (Pose::Down | Pose::Rolling, _) => None,
        (_, Some(blade)) => Some(sword(blade, blade, 13)),
        (Pose::Swinging, None) => Some(sword(facing + SWING_SPREAD, facing + SWING_SPREAD, 12)),
        (Pose::Shooting, _) => Some((
            Sprite::Crossbow {
                direction: direction(facing),
            },
            facing,
            9,
        )),
        _ if side == Side::Right => Some(sword(facing - mirror(45), facing - mirror(5), 10)),
        _ => Some(sword(facing, facing - mirror(55), 9)),
    };
    let body = (
        Sprite::Hero {
            cloak,
            figure,
            finish,
        },
        at.moved(0, -lift),
        Style::flipped(faces_left),
    );
    let weapon = weapon.map(|(sprite, held, reach)| {
        (
            sprite,
            at.moved(0, 2 - lift).toward(held, reach),
            Style::PLAIN,
        )
    });
    let layers = if side == Side::Back {
        [weapon, Some(body)]
    } else {
        [Some(body), weapon]
    };
    for (sprite, at, style) in layers.into_iter().flatten() {
        list.sprite(sprite, at, style);
    }
}

fn creature(
    list: &mut DrawList,
    frame: &Frame,
    entity: &Entity<Look>,
    species: Species,
    mood: Mood,
) {
    let (at, ms) = (Point::of(entity.pos), own_time(frame, entity));
    let frame_ms = match species {
        Species::Bat => 70,
        Species::Slime | Species::Wisp => 120,
        Species::Mushroom | Species::Golem | Species::Dummy => 190,
    };
    let (pose, finish) = match mood {
        Mood::WindingUp => (WINDING_UP, Finish::Warning),
        Mood::Hurt => (ROAMING[0], Finish::Plain),
        Mood::Rising | Mood::Roaming => {
            (ROAMING[cycle(ms, frame_ms, ROAMING.len())], Finish::Plain)
        }
    };
    let finish = if frame.effects.is_flashing(entity.id) {
        Finish::Flash
    } else {
        finish
    };
    let sprite = Sprite::Creature {
        species,
        frame: pose,
        finish,
    };
    let style = Style::flipped(frame.effects.faces_left(entity.id));
    match mood {
        Mood::Rising => {
            let whole = sheet().area(sprite);
            let risen =
                3 + (whole.h - 3) * frame.effects.mood_ms(entity.id).min(RISING_MS) / RISING_MS;
            let floor = at.moved(-whole.w / 2, whole.h - whole.h / 2);
            list.part(Area { h: risen, ..whole }, floor.moved(0, -risen), style);
        }
        Mood::WindingUp => list.sprite(sprite, at.moved(cycle(ms, 40, 2) as i32, 0), style),
        Mood::Hurt if finish == Finish::Plain => list.sprite(
            sprite,
            at,
            Style {
                tint: Color::SKIN,
                ..style
            },
        ),
        Mood::Hurt | Mood::Roaming => list.sprite(sprite, at, style),
    }
}

fn health_bar(list: &mut DrawList, centre: Point, width: i32, health: u8, full: u8, color: Color) {
    let bar = Area::new(centre.x - width / 2, centre.y, width, 1);
    list.fill(bar.grown(1), Color::INK);
    list.fill(bar, Color::STONE);
    list.fill(
        Area {
            w: (width * i32::from(health) / i32::from(full)).max(1),
            ..bar
        },
        color,
    );
}

const fn ticks_to_ms(ticks: u32) -> i32 {
    (ticks * 1000 / TICKS_PER_SECOND) as i32
}

fn cloak(tint: u8) -> usize {
    usize::from(tint) % CLOAKS.len()
}

/// The time, shifted for each entity so that a crowd doesn't move in step.
fn own_time(frame: &Frame, entity: &Entity<Look>) -> u64 {
    frame
        .effects
        .now_ms()
        .wrapping_add(u64::from(entity.id.0) * 137)
}
