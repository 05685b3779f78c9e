//! The benchmark scene: creatures that never rest, and turn when no guest could foresee it.

use backswing_shared::{Id, Pos, TICKS_PER_SECOND, World};
use rand::RngExt;

use crate::{Angle, Arena, Dice, Look, Mood, Species};

/// Positions and headings are kept this many times finer than they are shown, so that slow
/// speeds and gentle turns aren't rounded away.
const FINE: i32 = 256;
const TURN: i32 = Angle::FULL_TURN * FINE;

/// 60 to 150 px/s, in fine units a tick.
const SPEEDS: std::ops::RangeInclusive<i32> = 8 * FINE..=20 * FINE;
/// 2 rad/s, in fine angle a tick.
const FASTEST_TURN: i32 = 1391;

pub(crate) struct Swarm {
    wisps: Vec<Wisp>,
}

struct Wisp {
    id: Id,
    fine_pos: Pos,
    heading: i32,
    turning: i32,
    speed: i32,
}

impl Swarm {
    pub fn spawn(world: &mut World<Arena>, dice: &mut Dice, size: u16) -> Self {
        let area = world.level().scene.bounds().grown(-Species::Wisp.radius());
        let wisps = (0..size).map(|_| {
            let pos = Pos::new(
                dice.random_range(area.min.x..area.max.x),
                dice.random_range(area.min.y..area.max.y),
            );
            Wisp {
                id: world.spawn(
                    pos,
                    Look::Creature {
                        species: Species::Wisp,
                        mood: Mood::Roaming,
                        health: 1,
                    },
                ),
                fine_pos: pos.scaled(FINE.into(), 1),
                heading: dice.random_range(0..TURN),
                turning: dice.random_range(-FASTEST_TURN..=FASTEST_TURN),
                speed: dice.random_range(SPEEDS),
            }
        });
        Self {
            wisps: wisps.collect(),
        }
    }

    pub fn tick(&mut self, world: &mut World<Arena>, dice: &mut Dice) {
        let area = world.level().scene.bounds().grown(-Species::Wisp.radius());
        for wisp in &mut self.wisps {
            wisp.heading += wisp.turning;
            if dice.random_ratio(1, TICKS_PER_SECOND) {
                wisp.heading +=
                    dice.random_range(TURN / 6..=TURN / 2) * if dice.random() { 1 } else { -1 };
                wisp.turning = dice.random_range(-FASTEST_TURN..=FASTEST_TURN);
            }
            let (pos, way) = (wisp.pos(), wisp.way());
            if (pos.x <= area.min.x && way.x < 0) || (pos.x >= area.max.x && way.x > 0) {
                wisp.heading = TURN / 2 - wisp.heading;
            }
            if (pos.y <= area.min.y && way.y < 0) || (pos.y >= area.max.y && way.y > 0) {
                wisp.heading = -wisp.heading;
            }
            wisp.heading = wisp.heading.rem_euclid(TURN);
            wisp.fine_pos += wisp.way();
            if let Some(entity) = world.entity_mut(wisp.id) {
                entity.pos = wisp.pos();
            }
        }
    }
}

impl Wisp {
    fn pos(&self) -> Pos {
        self.fine_pos.scaled(1, FINE.into())
    }

    fn way(&self) -> Pos {
        Angle::new(self.heading.div_euclid(FINE)).way(self.speed)
    }
}

#[cfg(test)]
mod tests {
    use backswing_shared::Game;

    use super::*;
    use crate::{FLOOR, Scene};

    #[test]
    fn wisps_keep_their_speed_stay_in_the_room_and_swerve_about_once_a_second() {
        let mut arena = Arena::new(Scene::Swarm(50), 1);
        let mut world = World::new(arena.level());
        let mut tick = || {
            arena.tick(&mut world);
            world
                .entities()
                .map(|entity| entity.pos)
                .collect::<Vec<_>>()
        };
        let paths: Vec<_> = (0..1200).map(|_| tick()).collect();
        let mut swerves = 0;
        for (ticks, wisp) in paths
            .windows(3)
            .flat_map(|ticks| (0..50).map(move |wisp| (ticks, wisp)))
        {
            let [first, second] = [0, 1].map(|n| ticks[n + 1][wisp] - ticks[n][wisp]);
            assert!(
                (6..=21).contains(&first.length()) && FLOOR.contains(ticks[0][wisp]),
                "{first:?}"
            );
            let in_the_open = FLOOR.grown(-200).contains(ticks[1][wisp]);
            swerves += usize::from(in_the_open && first.dot(second) * 10 < first.dot(first) * 7);
        }
        assert!(
            (850..1100).contains(&swerves),
            "{swerves} in 1,000 wisp-seconds"
        );
    }
}
