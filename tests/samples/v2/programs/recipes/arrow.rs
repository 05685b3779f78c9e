//! Arrows that fly, and a quiver that runs out.

use backswing_shared::{Decision, Owned, Pos, Shape, StepContext, View};
use serde::{Deserialize, Serialize};

use super::{Crypt, Hero, Keys, Look, PX, foes};

pub const SPEED: i32 = 8 * PX;
const FLIGHT_STEPS: u8 = 90;
const MOST_IN_FLIGHT: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrow {
    key: u32,
    pos: Pos,
    stride: Pos,
    steps_left: u8,
}

/// From `step_in_view`.
pub fn shoot(context: &StepContext<Crypt>, hero: &mut Hero, keys: &Keys) {
    if keys.shoot && hero.quiver > 0 && hero.arrows.len() < MOST_IN_FLIGHT {
        hero.quiver -= 1;
        hero.arrows.push(Arrow {
            key: context.step.0,
            pos: hero.pos,
            stride: keys.aim.with_length(SPEED),
            steps_left: FLIGHT_STEPS,
        });
    }
}

/// From `step_owned`.
pub fn fly(view: &View<Look>, hero: &mut Hero) -> Vec<Decision> {
    let mut hits = Vec::new();
    for arrow in &mut hero.arrows {
        let from = arrow.pos;
        arrow.pos += arrow.stride;
        arrow.steps_left -= 1;
        let shaft = Shape::Capsule {
            to: arrow.pos,
            radius: PX,
        };
        let decision = Decision::nearest("arrow", from, shaft, foes(view), &[]);
        if decision.hit().is_some() {
            arrow.steps_left = 0;
            hits.push(decision.with_data(&arrow.key));
        }
    }
    hero.arrows.retain(|arrow| arrow.steps_left > 0);
    hits
}

/// From `show_owned`.
pub fn show(hero: &Hero) -> Vec<Owned<Look>> {
    let shown = |arrow: &Arrow| Owned::new(arrow.key, arrow.pos, Look::Arrow);
    hero.arrows.iter().map(shown).collect()
}
