//! The room: its floor, its pillars, and how to get about in it.

use backswing_shared::{Pos, Rect, UNITS_PER_PX};
use serde::{Deserialize, Serialize};

use crate::Scene;

/// The whole room, walls included.
pub(crate) const ROOM: Pos = Pos::px(1280, 720);

/// What the walls enclose. The far wall is the thickest, because it is seen from the front.
pub const FLOOR: Rect = Rect::new(Pos::px(24, 64), Pos::px(1256, 696));

/// A length in whole pixels, as units.
pub const fn px(pixels: i32) -> i32 {
    pixels * UNITS_PER_PX
}

/// What stays the same for a whole match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// What happens here.
    pub scene: Scene,
    /// The host's seed, so that a guest can say which match it recorded.
    pub seed: u64,
    /// They stop movement, shots and bullets.
    pub pillars: Vec<Rect>,
}

impl Level {
    /// The room of a scene.
    pub fn new(scene: Scene, seed: u64) -> Self {
        Self {
            scene,
            seed,
            pillars: scene.pillars(),
        }
    }

    /// Where a body of `radius` ends up when it tries to move by `way`. It slides along what stops it.
    pub(crate) fn slide(&self, from: Pos, way: Pos, radius: i32) -> Pos {
        let (mut pos, bounds) = (from, self.scene.bounds());
        for part in [Pos::new(way.x, 0), Pos::new(0, way.y)] {
            pos = bounds.grown(-radius).nearest(pos + part);
            for pillar in self.pillars.iter().map(|pillar| pillar.grown(radius)) {
                if pillar.contains(pos) {
                    match (part.x.signum(), part.y.signum()) {
                        (1, _) => pos.x = pillar.min.x,
                        (-1, _) => pos.x = pillar.max.x,
                        (_, 1) => pos.y = pillar.min.y,
                        (_, -1) => pos.y = pillar.max.y,
                        _ => {}
                    }
                }
            }
        }
        pos
    }

    /// Where a straight line first meets a pillar or a wall, if it does.
    pub fn stop(&self, from: Pos, to: Pos) -> Option<Pos> {
        let at_pillar = self
            .pillars
            .iter()
            .filter_map(|pillar| pillar.entry(from, to))
            .min();
        // Seen from outside, leaving the floor is entering it.
        let bounds = self.scene.bounds();
        let at_wall = (!bounds.contains(to)).then(|| {
            bounds
                .entry(to, from)
                .map_or(0, |back| from.distance(to) - back)
        });
        at_pillar
            .into_iter()
            .chain(at_wall)
            .min()
            .map(|distance| from + (to - from).with_length(distance))
    }

    /// Where a body of `radius` should head to reach `goal`: the goal itself, or a pillar's corner.
    pub fn waypoint(&self, from: Pos, goal: Pos, radius: i32) -> Pos {
        let solids = self.pillars.iter().map(|pillar| pillar.grown(radius - 1));
        let in_the_way = solids.filter_map(|solid| Some((solid.entry(from, goal)?, solid)));
        let Some((_, solid)) = in_the_way.min_by_key(|&(distance, _)| distance) else {
            return goal;
        };
        let Rect { min, max, .. } = solid.grown(px(8));
        [min, max, Pos::new(min.x, max.y), Pos::new(max.x, min.y)]
            .into_iter()
            .filter(|&corner| from.distance(corner) > px(6) && solid.entry(from, corner).is_none())
            // A corner with no sight of the goal is only the first of two.
            .min_by_key(|&corner| {
                let length = i64::from(from.distance(corner)) + i64::from(corner.distance(goal));
                (solid.entry(corner, goal).is_some(), length)
            })
            .unwrap_or(goal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn level() -> Level {
        Level {
            pillars: vec![Rect::new(Pos::px(300, 200), Pos::px(364, 264))],
            ..Level::new(Scene::Post, 0)
        }
    }

    #[test]
    fn a_body_slides_along_pillars_and_walls() {
        assert_eq!(
            level().slide(Pos::px(288, 220), Pos::px(5, 5), px(10)),
            Pos::px(290, 225)
        );
        assert_eq!(
            level().slide(Pos::px(36, 400), Pos::px(-5, 5), px(10)),
            Pos::px(34, 405)
        );
    }

    #[test]
    fn a_line_stops_at_the_first_thing_in_its_way() {
        assert_eq!(
            level().stop(Pos::px(100, 220), Pos::px(2000, 220)),
            Some(Pos::px(300, 220))
        );
        assert_eq!(
            level().stop(Pos::px(100, 400), Pos::px(2000, 400)),
            Some(Pos::px(1256, 400))
        );
        assert_eq!(level().stop(Pos::px(100, 400), Pos::px(900, 400)), None);
    }

    #[test]
    fn waypoints_lead_round_a_pillar() {
        let (mut pos, goal) = (Pos::px(280, 232), Pos::px(390, 232));
        for _ in 0..150 {
            pos = level().slide(
                pos,
                (level().waypoint(pos, goal, px(14)) - pos).with_length(px(2)),
                px(14),
            );
        }
        assert!(pos.distance(goal) <= px(2), "{pos:?}");
    }
}
