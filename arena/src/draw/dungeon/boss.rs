//! The boss, drawn part by part on its hitboxes.

use backswing_shared::Entity;

use crate::draw::animation::cycle;
use crate::draw::art::direction;
use crate::draw::sprite::{Finish, Prop, Sprite};
use crate::draw::{Area, Color, DrawList, Point, Style, dots};
use crate::dungeon::{Act, Boss, Thing};
use crate::{Angle, Look};

const SHADOW_RADIUS: i32 = 26;

pub fn draw_shadow(list: &mut DrawList, entity: &Entity<Look>, boss: Boss) {
    let at = Point::of(entity.pos).moved(0, 4);
    list.ring(at, SHADOW_RADIUS, SHADOW_RADIUS, Color::INK.with_alpha(100));
    if boss.act == Act::Leaping {
        list.ring(at, SHADOW_RADIUS + 4, 2, Color::RED);
    }
}

pub fn draw(list: &mut DrawList, entity: &Entity<Look>, boss: Boss, ms: u64) {
    let shake = if boss.act == Act::Crouching {
        cycle(ms, 40, 2) as i32
    } else {
        0
    };
    let lifted = |pos| Point::of(pos).moved(shake, -dots(entity.height));
    let [centre, left, right, sting] =
        Boss::parts(entity.id, entity.pos, entity.heading).map(|part| lifted(part.pos));
    let ahead = Angle::from(entity.heading);
    let at = |degrees, distance| centre.toward(ahead + Angle::degrees(degrees), distance);

    let is_walking = boss.act == Act::Stalking;
    for (leg, degrees) in [70, 100, 130, -70, -100, -130].into_iter().enumerate() {
        let sway = if is_walking {
            [-7, 0, 7, 0][(cycle(ms, 110, 4) + 2 * leg) % 4]
        } else {
            0
        };
        let (knee, foot) = (
            at(degrees + sway, 29).moved(0, -5),
            at(degrees + 2 * sway, 36).moved(0, 5),
        );
        for (color, offsets) in [
            (Color::INK, &[(-1, 0), (2, 0), (0, -1), (0, 2)][..]),
            (Color::RED, &[(0, 0)]),
            (Color::WINE, &[(1, 0), (0, 1)]),
        ] {
            for &(x, y) in offsets {
                list.line(centre.moved(x, y), knee.moved(x, y), color);
                list.line(knee.moved(x, y), foot.moved(x, y), color);
            }
        }
    }

    let is_warning = matches!(boss.act, Act::Spitting | Act::Crouching);
    let finish = if is_warning && cycle(ms, 120, 2) == 0 {
        Finish::Warning
    } else {
        Finish::Plain
    };
    let ball = |radius| Sprite::Ball { radius, finish };
    let claw = Sprite::Prop(Prop::Claw(direction(ahead)));
    list.ring(
        sting,
        17,
        17,
        Color::GOLD.with_alpha(if boss.act == Act::Dazed { 70 } else { 30 }),
    );
    for (sprite, at) in [
        (
            Sprite::Prop(Prop::Sting(direction(ahead + Angle::LEFT))),
            sting,
        ),
        (ball(7), at(180, 30)),
        (ball(14), at(180, 14)),
        (ball(5), at(-48, 24)),
        (ball(5), at(48, 24)),
        (claw, left),
        (claw, right),
        (ball(21), centre),
        (ball(9), at(0, 17)),
    ] {
        list.sprite(sprite, at, Style::PLAIN);
    }
    for radius in [9, 15] {
        list.arc(
            centre,
            radius,
            1,
            ahead + Angle::degrees(115),
            Angle::degrees(130).steps(),
            Color::PLUM,
        );
    }
    let is_awake = !matches!(boss.act, Act::Asleep | Act::Dazed);
    for eye in [at(-12, 20), at(12, 20)] {
        let eye = Area::new(eye.x - 1, eye.y - 1, 3, if is_awake { 3 } else { 1 });
        list.fill(eye.grown(1), Color::INK);
        list.fill(eye, if is_awake { Color::LIME } else { Color::MOSS });
    }
    list.sprite(
        Sprite::Thing(Thing::Crown),
        at(0, 4).moved(0, -5),
        Style::PLAIN,
    );
    if boss.act == Act::Dazed {
        for star in 0..3 {
            let turn = Angle::degrees(120 * star + 10 * cycle(ms, 25, 12) as i32).way(14);
            list.sprite(
                Sprite::Spark(0),
                centre.moved(turn.x, turn.y / 3 - 24),
                Color::GOLD.into(),
            );
        }
    }
}
