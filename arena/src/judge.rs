//! The hit rules. Both ends run them: a guest to show a spark at once, the host to decide.

use backswing_shared::{Decision, Entity, Moment, Move, Pos, Shape, Target, Verdict, View};

use crate::level::px;
use crate::{Angle, Arena, Attack, BulletKind, Level, Look, PLAYER_RADIUS, Pose, Scene};

/// How far a swing reaches from the player's centre, in units.
pub const SWING_REACH: i32 = px(56);
/// How far a swing spreads to each side of the aim.
pub(crate) const SWING_SPREAD: Angle = Angle::degrees(55);
/// How far a shot goes, in units.
const SHOT_RANGE: i32 = px(900);

/// A bullet that passes further off than this is not worth a line in the log.
const NEAR_MISS: i32 = px(100);

/// What an attack from `origin` would come to.
pub fn try_attack(
    level: &Level,
    attack: Attack,
    origin: Pos,
    aim: Angle,
    view: &View<Look>,
) -> Decision {
    let (kind, shape) = match attack {
        Attack::Swing => {
            let [first, last] =
                [aim - SWING_SPREAD, aim + SWING_SPREAD].map(|edge| edge.way(SWING_REACH));
            ("swing", Shape::Arc { first, last })
        }
        Attack::Shot => (
            "shot",
            Shape::Ray {
                to: origin + aim.way(SHOT_RANGE),
            },
        ),
    };
    let targets =
        targets(level, view).map(|entity| Target::new(entity.id, entity.pos, entity.look.radius()));
    Decision::nearest(kind, origin, shape, targets, &level.pillars)
}

/// Everything in `view` that a player can attack.
pub fn targets<'a>(
    level: &Level,
    view: &'a View<Look>,
) -> impl Iterator<Item = Entity<&'a Look>> + use<'a> {
    let duel = level.scene == Scene::Duel;
    view.entities_where(move |look| match look {
        Look::Creature { .. } | Look::Boss(_) => true,
        Look::Player { pose, .. } => duel && *pose != Pose::Down,
        Look::Bullet { .. } | Look::Thing(_) => false,
    })
}

/// Where a shot's streak ends: at what it hit, or at whatever stopped it.
pub fn shot_end(level: &Level, decision: &Decision) -> Option<Pos> {
    let Shape::Ray { to } = decision.shape else {
        return None;
    };
    Some(match decision.distance {
        Some(distance) if matches!(decision.verdict, Verdict::Hit | Verdict::Gone) => {
            decision.origin + (to - decision.origin).with_length(distance)
        }
        _ => level.stop(decision.origin, to).unwrap_or(to),
    })
}

/// A bullet hits as it first touches the player, and misses as it flies past. Shards pass under a leap.
pub(crate) fn bullets(before: Moment<Arena>, after: Moment<Arena>) -> Vec<Decision> {
    if after.player.is_down() {
        return Vec::new();
    }
    let (was_at, origin) = (before.player.pos, after.player.pos);
    let decide = |flight: Move<Look>| {
        let Move {
            entity: bullet,
            from: target_before,
            is_new,
            ..
        } = flight;
        let Look::Bullet { kind, heading } = *bullet.look else {
            return None;
        };
        if kind == BulletKind::Shard && after.player.height() > 0 {
            return None;
        }
        let (is_bolt, radius) = (
            kind == BulletKind::Bolt,
            PLAYER_RADIUS + bullet.look.radius(),
        );
        // Most bullets are nowhere near, and are spared the exact test.
        let closing = (bullet.pos - target_before).distance(origin - was_at);
        if !is_bolt
            && bullet.pos.distance(origin).saturating_sub(closing) > radius + NEAR_MISS + px(1)
        {
            return None;
        }
        let is_coming = |from: Pos, to: Pos| heading.way(px(100)).dot(to - from) > 0;
        let flies_past = is_coming(target_before, was_at) && !is_coming(bullet.pos, origin);

        // A bolt gets one test, on the step when it reaches the player's column.
        let decision = Decision::swept(
            "bullet",
            if is_bolt { origin } else { was_at },
            origin,
            &flight,
            radius,
        );
        let was_touching = !is_new && target_before.distance(was_at) < radius;
        let counts = match decision.verdict {
            _ if is_bolt => flies_past,
            Verdict::Hit => !was_touching,
            _ => flies_past && decision.margin.is_some_and(|margin| margin > -NEAR_MISS),
        };
        if !counts {
            return None;
        }
        // The way to be knocked. A bolt pushes nobody out of their column.
        let knocks = decision.hit().is_some() && !is_bolt;
        Some(if knocks {
            decision.with_data(&heading)
        } else {
            decision
        })
    };
    after
        .view
        .moves_since(before.view, Look::is_bullet)
        .filter_map(decide)
        .collect()
}

#[cfg(test)]
mod tests {
    use backswing_shared::{Id, Tick};

    use super::*;
    use crate::Player;

    /// Every verdict as a bullet flies left past a standing player, `aside` px off its row.
    fn verdicts(kind: BulletKind, aside: i32, px_per_step: i32) -> Vec<Verdict> {
        let player = Player::new(Pos::px(400, 360), 0);
        let view = |step: i32| {
            let pos = Pos::px(703 - step * px_per_step, 360 + aside);
            View::of(
                Tick(step as u32),
                [Entity::new(
                    Id(2),
                    pos,
                    Look::Bullet {
                        kind,
                        heading: Angle::LEFT,
                    },
                )],
            )
        };
        (0..200)
            .flat_map(|step| {
                bullets(
                    Moment::new(&player, &view(step)),
                    Moment::new(&player, &view(step + 1)),
                )
            })
            .map(|decision| decision.verdict)
            .collect()
    }

    #[test]
    fn each_bullet_is_decided_once_however_fast_it_flies() {
        for kind in [BulletKind::Spore, BulletKind::Bolt] {
            for speed in [3, 10, 200] {
                assert_eq!(verdicts(kind, 19, speed), [Verdict::Hit]);
                assert_eq!(verdicts(kind, 20, speed), [Verdict::Miss]);
            }
        }
        assert_eq!(verdicts(BulletKind::Spore, 200, 3), []);
    }
}
