//! The benchmark for large worlds: a swarm on a map that grows with it, so that each guest sees
//! about as many creatures whatever their number.

use std::fmt;

use backswing_shared::{Pos, Rect, Sight};
use serde::{Deserialize, Serialize};

use crate::{FLOOR, px};

/// The largest field.
pub(crate) const MAX_FIELD: u16 = 50_000;

/// How many creatures are in a guest's sight, on average.
const IN_SIGHT: i64 = 40;

/// A square map with nothing on it but creatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    creatures: u16,
    is_still: bool,
}

impl Field {
    /// From a player to a corner of its sight: half a screen, and what it runs in a round trip.
    pub const SIGHT: Pos = Pos::px(720, 440);

    /// One with up to 50,000 creatures, which move as in a swarm unless they are still.
    pub fn new(creatures: u16, is_still: bool) -> Self {
        Self {
            creatures: creatures.min(MAX_FIELD),
            is_still,
        }
    }

    /// Reads what follows `field` in the scene's name.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix(':')?;
        let count = text.strip_suffix("/still").unwrap_or(text);
        let creatures = count.parse().ok().filter(|&count| count <= MAX_FIELD)?;
        Some(Self::new(creatures, count != text))
    }

    pub(crate) fn creatures(self) -> u16 {
        self.creatures
    }

    pub(crate) fn is_still(self) -> bool {
        self.is_still
    }

    pub(crate) fn bounds(self) -> Rect {
        let in_sight = 4 * i64::from(Self::SIGHT.x) * i64::from(Self::SIGHT.y);
        let side = (i64::from(self.creatures) * in_sight / IN_SIGHT).isqrt() as i32;
        let side = side.max(2 * Self::SIGHT.x) / px(1) * px(1);
        Rect::new(FLOOR.min, FLOOR.min + Pos::new(side, side))
    }

    /// Any number of seats are spread evenly, a sight's reach from the edge.
    pub(crate) fn spawn(self, seat: u8) -> Pos {
        // Steps of these shares of a side never fall into a pattern.
        const STEPS: [i64; 2] = [7549, 5698];
        const WHOLE: i64 = 10_000;
        let Rect { min, max, .. } = self.bounds().grown(-Self::SIGHT.x);
        let [x, y] = STEPS.map(|step| (WHOLE / 2 + step * i64::from(seat)) % WHOLE);
        let size = max - min;
        min + Pos::new(size.scaled(x, WHOLE).x, size.scaled(y, WHOLE).y)
    }

    pub(crate) fn sight(pos: Pos) -> Sight {
        Sight::around(pos, Self::SIGHT)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let still = if self.is_still { "/still" } else { "" };
        write!(f, "field:{}{still}", self.creatures)
    }
}

#[cfg(test)]
mod tests {
    use backswing_shared::{Game, World};

    use super::*;
    use crate::{Arena, Scene};

    #[test]
    fn a_guest_starts_with_about_forty_in_sight_however_many_there_are() {
        for name in ["field:1000", "field:50000/still"] {
            let scene: Scene = name.parse().unwrap();
            assert_eq!(scene.to_string(), name);
            let mut arena = Arena::new(scene, 1);
            let mut world = World::new(arena.level());
            arena.tick(&mut world);
            let seen = (0..64).map(|seat| {
                let pos = scene.spawn(seat);
                let sight = Rect::new(pos - Field::SIGHT, pos + Field::SIGHT);
                world.entities().filter(|it| sight.contains(it.pos)).count()
            });
            let mean = seen.sum::<usize>() / 64;
            assert!((37..=43).contains(&mean), "{mean}");
        }
        for name in ["field", "field:50001", "field:9/moving", "field:/still"] {
            let error = name.parse::<Scene>().unwrap_err().to_string();
            assert!(error.contains("from 0 to 50000"), "{error}");
        }
    }
}
