//! A swing that stays active for several steps, and hits each foe in it once.

use backswing_shared::{Decision, Id, Shape, View};
use serde::{Deserialize, Serialize};

use super::{Hero, Keys, Look, PX, foes};

const ACTIVE_STEPS: u8 = 8;
pub const REACH: i32 = 40 * PX;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swing {
    steps_left: u8,
    already_hit: Vec<Id>,
}

/// From `step_in_view`.
pub fn advance(hero: &mut Hero, keys: &Keys) {
    if let Some(swing) = &mut hero.swing {
        swing.steps_left -= 1;
    }
    hero.swing.take_if(|swing| swing.steps_left == 0);
    if keys.swing && hero.swing.is_none() {
        hero.swing = Some(Swing {
            steps_left: ACTIVE_STEPS,
            already_hit: Vec::new(),
        });
    }
}

/// From `judge`.
pub fn judge(view: &View<Look>, hero: &Hero) -> Vec<Decision> {
    let Some(swing) = &hero.swing else {
        return Vec::new();
    };
    let mut fresh = foes(view);
    fresh.retain(|foe| !swing.already_hit.contains(&foe.id));
    let blade = Shape::Circle { reach: REACH };
    let mut decisions = Decision::all("swing", hero.pos, blade, fresh, &[]);
    decisions.retain(|decision| decision.hit().is_some());
    decisions
}

/// From `react`.
pub fn react(decision: &Decision, hero: &mut Hero) {
    if let (Some(swing), Some(foe)) = (&mut hero.swing, decision.touched()) {
        swing.already_hit.push(foe);
    }
}
