//! Doors, and creatures that block the way.

use backswing_shared::{Decision, Pos, Rect, View};

use super::{BODY, Hero, Look, PX, reach_for};

/// Half the size of whatever blocks the way.
pub fn solid(look: &Look) -> Option<Pos> {
    match look {
        Look::Door { is_open: false } => Some(Pos::px(8, 200)),
        Look::Foe { .. } => Some(Pos::new(BODY, BODY)),
        _ => None,
    }
}

/// From `step_in_view`.
pub fn walk(view: &View<Look>, from: Pos, way: Pos) -> Pos {
    let mut pos = from + way;
    for entity in view.entities() {
        if let Some(half) = solid(entity.look) {
            let keep_out = Rect::new(entity.pos - half, entity.pos + half).grown(BODY);
            pos = keep_out.push_out(pos);
        }
    }
    pos
}

/// From `judge`, when the key is pressed. The door's new look is predicted like any hit's.
pub fn judge(view: &View<Look>, hero: &Hero) -> Option<Decision> {
    let is_door = |look: &Look| matches!(look, Look::Door { .. });
    let decision = reach_for("use", view, hero, 120 * PX, is_door)?;
    // It says what the player wanted, so that two who open a door together don't shut it again.
    let is_shut = solid(view.get(decision.target?)?.look).is_some();
    Some(decision.with_data(&is_shut))
}
