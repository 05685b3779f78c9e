//! Short animations. Each is drawn from its age alone, so it looks the same at any frame rate.

use backswing_shared::{Entity, Id, Pos};

use super::art::things::{PUFF_FRAMES, SPARK_FRAMES};
use super::geometry::{LONGEST, scatter};
use super::sprite::{Icon, Sprite};
use super::{Area, Camera, Color, DrawList, HEIGHT, Point, Style, WIDTH, dots};
use crate::dungeon::weapons::BLAST_RADIUS;
use crate::{Angle, BulletKind, Look, SWING_REACH, SWING_SPREAD, Species};

/// A swing is judged in one step, so its blade crosses the arc almost as fast.
const BLADE_MS: i32 = 70;

/// An animation's progress runs from zero to this.
const DONE: i32 = 256;

#[derive(Clone, Copy, Debug)]
pub(super) enum Flourish {
    Swing {
        by: Id,
        origin: Point,
        aim: Angle,
    },
    Tracer {
        from: Point,
        to: Point,
    },
    Spark {
        at: Point,
    },
    Number {
        at: Point,
        amount: u8,
        style: Style,
    },
    Death {
        at: Point,
        species: Species,
        points: u16,
    },
    Stain {
        at: Point,
        species: Species,
    },
    Burst {
        at: Point,
        kind: BulletKind,
    },
    Revival {
        at: Point,
    },
    Blast {
        at: Point,
    },
    /// Something of this radius falls to pieces.
    Shatter {
        at: Point,
        radius: i32,
        colors: [Color; 2],
    },
    Word {
        at: Point,
        text: &'static str,
        color: Color,
    },
    /// The edges of the screen redden.
    Pain,
}

/// Where the sword points, `age` ms into a swing.
pub(super) fn blade_angle(aim: Angle, age: i32) -> Angle {
    aim - SWING_SPREAD + Angle::new(swept(age))
}

fn swept(age: i32) -> i32 {
    let whole = 2 * SWING_SPREAD.steps();
    whole / 3 + (whole - whole / 3) * age.min(BLADE_MS) / BLADE_MS
}

impl Flourish {
    /// The number for a hit that the host counted.
    pub fn damage(at: Point, amount: u8, by_me: bool, by_creature: bool) -> Self {
        if amount == 0 {
            return Self::Word {
                at,
                text: "clang",
                color: Color::SILVER,
            };
        }
        let style = match (by_me, by_creature) {
            (true, _) => Style::tinted(Color::GOLD).zoomed(2),
            (_, true) => Style::tinted(Color::RED),
            _ => Style::tinted(Color::BONE),
        };
        Self::Number { at, amount, style }
    }

    pub fn lasts_ms(&self) -> i32 {
        match self {
            Self::Swing { .. } | Self::Tracer { .. } | Self::Spark { .. } => 170,
            Self::Burst { .. } | Self::Pain => 260,
            Self::Number { .. } | Self::Revival { .. } => 600,
            Self::Blast { .. } | Self::Shatter { .. } => 450,
            Self::Death { .. } | Self::Word { .. } => 900,
            Self::Stain { .. } => 8000,
        }
    }

    pub fn is_on_floor(&self) -> bool {
        matches!(self, Self::Stain { .. })
    }

    pub fn draw(&self, list: &mut DrawList, entities: &[Entity<Look>], camera: Camera, age: i32) {
        let progress = age.min(self.lasts_ms() - 1) * DONE / self.lasts_ms();
        // Solid for the first half, and then fading.
        let alpha = (2 * (DONE - progress)).min(255) as u8;
        match *self {
            Self::Swing { by, origin, aim } => {
                // The blade follows whoever swings it.
                let swinger = entities.iter().find(|entity| entity.id == by);
                let at = swinger.map_or(origin, |entity| Point::of(entity.pos));
                swing(list, at, aim, age, alpha)
            }
            Self::Tracer { from, to } => tracer(list, from, to, progress),
            Self::Spark { at } => {
                list.sprite(
                    Sprite::Spark(frame_at(progress, SPARK_FRAMES)),
                    at,
                    Style::PLAIN,
                );
                debris(list, at, 6, 16, progress, [Color::GOLD, Color::BONE]);
            }
            Self::Number { at, amount, style } => {
                let drift = scatter(at.x, at.y) % 13 - 6;
                let at = at.moved(
                    drift * progress / DONE,
                    -8 - 7 * i32::from(style.zoom) - eased(progress, 12),
                );
                list.centred_text(
                    at,
                    &amount.to_string(),
                    Style {
                        tint: style.tint.with_alpha(alpha),
                        ..style
                    },
                );
            }
            Self::Death {
                at,
                species,
                points,
            } => {
                death(list, at, species, 2 * progress);
                if points > 0 {
                    let color = Color::LIME.with_alpha(alpha);
                    list.centred_text(
                        at.moved(0, 2 - eased(progress, 6)),
                        &format!("+{points}"),
                        color,
                    );
                }
            }
            Self::Blast { at } => {
                let reach = dots(BLAST_RADIUS);
                let radius = reach / 2 + eased((3 * progress).min(DONE), reach / 2);
                let width = 1 + radius * (DONE - progress).pow(2) / (DONE * DONE);
                list.ring(at, radius, width, Color::AMBER.with_alpha(alpha / 4 * 3));
                list.ring(at, radius - 3, width * 2 / 3, Color::GOLD.with_alpha(alpha));
                smoke(list, at, reach / 2, progress, [Color::GOLD, Color::RUST]);
            }
            Self::Shatter { at, radius, colors } => smoke(list, at, radius, progress, colors),
            Self::Word { at, text, color } => {
                list.centred_text(
                    at.moved(0, -14 - eased(progress, 12)),
                    text,
                    color.with_alpha(alpha),
                );
            }
            Self::Stain { at, species } => {
                let ([_, color], radius) = (remains(species), dots(species.radius()));
                for blot in 0..7 {
                    let luck = scatter(at.x + blot, at.y);
                    let spot = at
                        .moved(-2, 3)
                        .toward(Angle::new(luck), luck / Angle::FULL_TURN % radius);
                    list.fill(
                        Area::new(spot.x, spot.y, 2 + luck % 5, 1 + luck % 3),
                        color.with_alpha(alpha / 3),
                    );
                }
            }
            Self::Burst { at, kind } => {
                let colors = match kind {
                    BulletKind::Bite | BulletKind::Spit => [Color::PINK, Color::RED],
                    BulletKind::Spore | BulletKind::Shard | BulletKind::Bolt => {
                        [Color::GOLD, Color::RUST]
                    }
                };
                debris(list, at, 6, 9, progress, colors);
            }
            Self::Revival { at } => {
                list.ring(
                    at,
                    6 + eased(progress, 26),
                    2,
                    Color::LIME.with_alpha(alpha),
                );
                for (right, rise) in [(-10, 14), (0, 24), (10, 18)] {
                    list.sprite(
                        Sprite::Icon(Icon::Cross),
                        at.moved(right, -eased(progress, rise)),
                        Style::faded(alpha),
                    );
                }
            }
            Self::Pain => {
                for edge in [3, 7, 12] {
                    let sides =
                        [0, WIDTH - edge].map(|x| Area::new(x, edge, edge, HEIGHT - 2 * edge));
                    let ends = [0, HEIGHT - edge].map(|y| Area::new(0, y, WIDTH, edge));
                    for area in sides.into_iter().chain(ends) {
                        list.fill(area.moved(camera.corner), Color::RED.with_alpha(alpha / 6));
                    }
                }
            }
        }
    }
}

/// A crescent that covers just what the swing can hit, and is thickest at the blade.
fn swing(list: &mut DrawList, at: Point, aim: Angle, age: i32, alpha: u8) {
    const SLICES: i32 = 8;
    let (reach, swept) = (dots(SWING_REACH), swept(age));
    let thickness = 12 * i32::from(alpha) / 255;
    for slice in 0..SLICES {
        let (from, to) = (swept * slice / SLICES, swept * (slice + 1) / SLICES);
        let (start, width) = (
            aim - SWING_SPREAD + Angle::new(from),
            1 + thickness * (slice + 1) / SLICES,
        );
        list.arc(
            at,
            reach,
            width,
            start,
            to - from,
            Color::ICE.with_alpha(alpha / 2),
        );
        list.arc(
            at,
            reach,
            (width + 1) / 2,
            start,
            to - from,
            Color::WHITE.with_alpha(alpha),
        );
    }
}

/// The whole streak at once, since a shot takes no time. Its tail then runs after it.
fn tracer(list: &mut DrawList, from: Point, to: Point, progress: i32) {
    const MUZZLE: i32 = 14;
    let way = Pos::new(to.x - from.x, to.y - from.y);
    let (aim, length) = (Angle::of(way), way.length().min(LONGEST));
    let muzzle = MUZZLE.min(length);
    let tail = from.toward(
        aim,
        muzzle + (length - muzzle) * progress * progress / (DONE * DONE),
    );
    let (right, down) = if way.x.abs() > way.y.abs() {
        (0, 1)
    } else {
        (1, 0)
    };
    list.line(
        from.toward(aim, muzzle),
        to,
        Color::SKY.with_alpha(((DONE - progress) / 3) as u8),
    );
    if progress < DONE / 2 {
        list.line(
            tail.moved(right, down),
            to.moved(right, down),
            Color::SKY.with_alpha(170),
        );
        list.ring(
            from.toward(aim, muzzle),
            3 - progress * 4 / DONE,
            3,
            Color::ICE,
        );
    }
    list.line(tail, to, Color::WHITE);
    debris(list, to, 4, 7, progress, [Color::ICE, Color::SKY]);
}

fn death(list: &mut DrawList, at: Point, species: Species, progress: i32) {
    if progress < DONE {
        smoke(list, at, dots(species.radius()), progress, remains(species));
    }
}

fn smoke(list: &mut DrawList, at: Point, radius: i32, progress: i32, colors: [Color; 2]) {
    for puff in 0..radius {
        let at = at.toward(
            Angle::new(Angle::FULL_TURN * puff / radius + at.x),
            radius / 2 + eased(progress, radius),
        );
        list.sprite(
            Sprite::Puff(frame_at(progress, PUFF_FRAMES)),
            at.moved(0, -4 * progress / DONE),
            Style::PLAIN,
        );
    }
    debris(list, at, 2 * radius, 4 * radius, progress, colors);
}

/// Bits that fly out from `at`, slow down and shrink.
fn debris(
    list: &mut DrawList,
    at: Point,
    count: i32,
    reach: i32,
    progress: i32,
    colors: [Color; 2],
) {
    for bit in 0..count {
        let luck = scatter(at.x * 31 + at.y, bit);
        let distance = eased(
            progress,
            reach / 2 + luck / Angle::FULL_TURN % (reach / 2 + 1),
        );
        let spot = at.toward(Angle::new(luck), distance);
        let size = if progress < DONE / 2 + luck % (DONE / 4) {
            2
        } else {
            1
        };
        list.fill(
            Area::new(spot.x, spot.y, size, size),
            colors[bit as usize % 2],
        );
    }
}

fn remains(species: Species) -> [Color; 2] {
    match species {
        Species::Slime => [Color::LIME, Color::GREEN],
        Species::Bat => [Color::LILAC, Color::VIOLET],
        Species::Mushroom => [Color::SKIN, Color::RED],
        Species::Golem => [Color::SILVER, Color::STEEL],
        Species::Dummy => [Color::GOLD, Color::WOOD],
        Species::Wisp => [Color::ICE, Color::SKY],
    }
}

/// So much of `distance` as something has gone that starts fast and comes to rest.
fn eased(progress: i32, distance: i32) -> i32 {
    distance * progress * (2 * DONE - progress) / (DONE * DONE)
}

fn frame_at(progress: i32, frames: usize) -> usize {
    progress as usize * frames / DONE as usize
}
