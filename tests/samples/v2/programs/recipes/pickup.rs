//! Pick-ups and kills that show at once.

use backswing_shared::{Decision, Effect, View, World};

use super::{BODY, Crypt, HEAD, Hero, Look, reach_for};

/// From `judge`, on every step.
pub fn judge(view: &View<Look>, hero: &Hero) -> Option<Decision> {
    reach_for("pick-up", view, hero, BODY, |look| *look == Look::Coin)
}

/// From `react`. If a friend got there first, the host's verdict is `gone`, and the coin goes back.
pub fn react(decision: &Decision, hero: &mut Hero) {
    if decision.hit().is_some() {
        hero.coins += 1;
    }
}

/// From `predict_hit`: what a hit does to anything in this game.
pub fn effect(look: &Look, decision: &Decision) -> Effect<Look> {
    let damage = if decision.part == HEAD { 2 } else { 1 };
    match *look {
        Look::Foe { health } if health > damage => Effect::Changed(Look::Foe {
            health: health - damage,
        }),
        Look::Foe { .. } | Look::Coin | Look::Crate | Look::Rock => Effect::Removed,
        Look::Door { is_open } => Effect::Changed(Look::Door {
            is_open: decision.data.read().unwrap_or(is_open),
        }),
        _ => Effect::Unchanged,
    }
}

/// From `apply`. One function both predicts and decides, so the two can't drift apart.
pub fn apply(world: &mut World<Crypt>, decision: &Decision) {
    let Some(target) = decision.hit().and_then(|id| world.entity_mut(id)) else {
        return;
    };
    let id = target.id;
    match effect(&target.look, decision) {
        Effect::Changed(look) => target.look = look,
        Effect::Removed => world.remove(id),
        _ => {}
    }
}
