//! A thrown bomb, whose blast hits everything in reach.

use backswing_shared::{Decision, Owned, Pos, Shape, View};
use serde::{Deserialize, Serialize};

use super::{Hero, Keys, Look, PX, foes};

/// There is one at a time, and no arrow's key gets this high.
const KEY: u32 = 1 << 30;
const FUSE_STEPS: u8 = 50;
const BLAST: Shape = Shape::Circle { reach: 60 * PX };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bomb {
    pos: Pos,
    stride: Pos,
    fuse: u8,
}

/// From `step_in_view`.
pub fn throw(hero: &mut Hero, keys: &Keys) {
    if keys.throw && hero.bomb.is_none() {
        hero.bomb = Some(Bomb {
            pos: hero.pos,
            stride: keys.aim.with_length(10 * PX),
            fuse: FUSE_STEPS,
        });
    }
}

/// From `step_owned`.
pub fn tick(view: &View<Look>, hero: &mut Hero) -> Vec<Decision> {
    let Some(bomb) = &mut hero.bomb else {
        return Vec::new();
    };
    bomb.pos += bomb.stride;
    bomb.stride = bomb.stride.scaled(19, 20);
    bomb.fuse -= 1;
    if bomb.fuse > 0 {
        return Vec::new();
    }
    let centre = bomb.pos;
    hero.bomb = None;
    Decision::all("blast", centre, BLAST, foes(view), &[])
}

/// From `show_owned`.
pub fn show(hero: &Hero) -> Option<Owned<Look>> {
    let bomb = hero.bomb.as_ref()?;
    Some(Owned::new(KEY, bomb.pos, Look::Bomb))
}
