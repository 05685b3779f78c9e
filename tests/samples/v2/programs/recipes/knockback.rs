//! Knockback that starts in the frame of the blow.

use backswing_shared::{Decision, Moment, Pos};

use super::{BODY, Crypt, Hero, Look, PX};

/// From `judge_threats`.
pub fn judge(before: Moment<Crypt>, after: Moment<Crypt>) -> Vec<Decision> {
    let (from, to) = (before.player.pos, after.player.pos);
    let mut hits = Vec::new();
    for rock in after
        .view
        .moves_since(before.view, |look| *look == Look::Rock)
    {
        let decision = Decision::swept("rock", from, to, &rock, BODY);
        if decision.hit().is_some() {
            let heading = rock.entity.pos - rock.from;
            hits.push(decision.with_data(&heading));
        }
    }
    hits
}

/// From `react`.
pub fn react(decision: &Decision, hero: &mut Hero) {
    if decision.hit().is_some()
        && let Some(heading) = decision.data.read::<Pos>()
    {
        hero.knock = heading.with_length(8 * PX);
    }
}

/// From `step_in_view`: how far the blow takes the hero in this step.
pub fn take_stride(hero: &mut Hero) -> Pos {
    let stride = hero.knock;
    hero.knock = stride.with_length((stride.length() - PX).max(0));
    stride
}
