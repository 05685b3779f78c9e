//! Using and picking up, and what every hit does. One function both predicts and decides that.

use backswing_shared::{Decision, Effect, Shape, Target, View};

use super::{Boss, Loot, Pack, TILE, Thing, USE_REACH, weapons};
use crate::creatures::flinches;
use crate::{Look, MAX_HEALTH, Mood, Player, px};

const PICK_UP_REACH: i32 = px(34);
pub(crate) const COIN_VALUE: u16 = 5;
const HEART_VALUE: u8 = 2;

/// From `judge`.
pub(crate) fn judge(player: &Player, pack: &Pack, view: &View<Look>) -> Vec<Decision> {
    if player.is_down() {
        return Vec::new();
    }
    let mut decisions = weapons::cleave(player, pack, view);
    decisions.extend(pick_up(player, view));
    if let Some(pos) = pack.just_set_down() {
        // It tests nothing. It is how the step tells the host where to put the crate.
        decisions.push(Decision::nearest(
            "set-down",
            pos,
            Shape::Circle { reach: 0 },
            [],
            &[],
        ));
    } else if pack.has_just_used() && !pack.has_crate {
        decisions.extend(use_nearest(player, view));
    }
    decisions
}

fn pick_up(player: &Player, view: &View<Look>) -> Option<Decision> {
    let is_wanted = |thing| match thing {
        Thing::Loot(Loot::Heart) => player.health < MAX_HEALTH,
        thing => matches!(thing, Thing::Loot(_)),
    };
    let reach = Shape::Circle {
        reach: PICK_UP_REACH,
    };
    let decision = Decision::nearest("pick-up", player.pos, reach, points(view, is_wanted), &[]);
    let Look::Thing(Thing::Loot(loot)) = view.get(decision.hit()?)?.look else {
        return None;
    };
    Some(decision.with_data(loot))
}

fn use_nearest(player: &Player, view: &View<Look>) -> Vec<Decision> {
    let usable = points(view, |thing| thing.verb().is_some());
    let mut decision = Decision::nearest(
        "use",
        player.pos,
        Shape::Circle { reach: USE_REACH },
        usable,
        &[],
    );
    let Some(target) = decision.hit().and_then(|id| view.get(id)) else {
        return Vec::new();
    };
    match target.look.thing() {
        // Both leaves open together.
        Some(door @ Thing::Door { .. }) => {
            let both = Shape::Circle {
                reach: USE_REACH + TILE,
            };
            return Decision::all(
                "use",
                player.pos,
                both,
                points(view, |thing| thing == door),
                &[],
            );
        }
        Some(Thing::Crate) => decision.kind = "lift".into(),
        _ => {}
    }
    vec![decision]
}

fn points(view: &View<Look>, wanted: impl Fn(Thing) -> bool) -> impl Iterator<Item = Target> {
    view.entities_where(move |look| look.thing().is_some_and(&wanted))
        .map(|thing| Target::new(thing.id, thing.pos, 0))
}

/// From `react`, for the player's own doings.
pub(crate) fn react(decision: &Decision, player: &mut Player) {
    let Some(pack) = player.pack_mut() else {
        return;
    };
    match &*decision.kind {
        "swing" | "cleave" => pack.struck.extend(decision.touched()),
        "lift" => pack.has_crate |= decision.hit().is_some(),
        "pick-up" if decision.hit().is_some() => match decision.data.read() {
            Some(Loot::Coin) => pack.gold = pack.gold.saturating_add(COIN_VALUE),
            Some(Loot::Sword) => pack.sword = pack.sword.saturating_add(1),
            Some(Loot::Bow) => pack.bow = pack.bow.saturating_add(1),
            Some(Loot::Heart) => player.heal(HEART_VALUE),
            None => {}
        },
        _ => {}
    }
}

/// What a hit takes from a creature or from the boss.
pub(crate) fn damage(decision: &Decision) -> u8 {
    decision.data.read().unwrap_or(0)
}

/// From `predict_hit`, and from `apply`.
pub(crate) fn effect(look: &Look, decision: &Decision) -> Effect<Look> {
    let changed = |thing| Effect::Changed(Look::Thing(thing));
    match *look {
        Look::Creature {
            species,
            mood,
            health,
        } => match health.saturating_sub(damage(decision)) {
            0 => Effect::Removed,
            health => {
                let mood = if flinches(species) { Mood::Hurt } else { mood };
                Effect::Changed(Look::Creature {
                    species,
                    mood,
                    health,
                })
            }
        },
        Look::Boss(boss) => match boss.health.saturating_sub(damage(decision).into()) {
            0 => Effect::Removed,
            health => Effect::Changed(Look::Boss(Boss { health, ..boss })),
        },
        Look::Thing(Thing::Door { .. }) => changed(Thing::Door { is_open: true }),
        Look::Thing(Thing::Chest { .. }) => changed(Thing::Chest { is_open: true }),
        Look::Thing(Thing::Lever { .. }) => changed(Thing::Lever { is_pulled: true }),
        Look::Thing(Thing::Crystal { .. }) => changed(Thing::Crystal { is_lit: true }),
        Look::Thing(_) | Look::Bullet { .. } => Effect::Removed,
        Look::Player { .. } => Effect::Unchanged,
    }
}
