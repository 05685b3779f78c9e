//! The sword, arrows and bombs. Each hit carries its damage as the decision's data.

use backswing_shared::{
    Decision, Heading, Owned, Pos, Rect, Shape, Step, StepContext, Target, View,
};
use serde::{Deserialize, Serialize};

use super::hero::{FIRST_ARROW_KEY, barriers};
use super::{Map, Pack, TILE, Thing, boss};
use crate::{ATTACK_COOLDOWN, Angle, Arena, Level, Look, Player, SWING_REACH, SWING_SPREAD, px};

/// Steps from one bomb to the next.
pub const BOMB_COOLDOWN: u8 = 210;
/// About how far a bomb goes if nothing stops it, in units.
pub const BOMB_RANGE: i32 = px(200);
pub(crate) const BLAST_RADIUS: i32 = px(92);

const SWING_DAMAGE: u8 = 2;
const ARROW_DAMAGE: u8 = 1;
const BLAST_DAMAGE: u8 = 6;

/// A swing hits whatever comes into its arc for so many steps.
const CLEAVE_STEPS: u8 = 5;

pub(crate) const ARROW_SPEED: i32 = px(14);
const ARROW_STEPS: u8 = 46;
/// How high arrows fly and bombs are thrown from.
const HAND: i32 = px(6);

pub(crate) const BOMB_SPEED: i32 = px(5);
/// The steps and the height of a bomb's flight, and then of its one bounce.
const BOMB_HOPS: [(u8, i32); 2] = [(34, px(56)), (14, px(12))];
const FUSE_STEPS: u8 = 62;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Arrow {
    key: u8,
    pos: Pos,
    aim: Angle,
    age: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Bomb {
    pos: Pos,
    aim: Angle,
    age: u8,
}

impl Arrow {
    pub fn new(step: Step, pos: Pos, aim: Angle) -> Self {
        // No arrow flies for long enough to meet another with the same low byte.
        Self {
            key: step.0 as u8,
            pos,
            aim,
            age: 0,
        }
    }

    pub fn show(&self) -> Owned<Look> {
        let key = FIRST_ARROW_KEY + u32::from(self.key);
        Owned::new(key, self.pos, Look::Thing(Thing::Arrow)).with_heading(Heading::from(self.aim))
    }
}

impl Bomb {
    pub fn new(pos: Pos, aim: Angle) -> Self {
        Self { pos, aim, age: 0 }
    }

    pub fn show(&self, key: u32) -> Owned<Look> {
        Owned::new(key, self.pos, Look::Thing(Thing::Bomb)).with_height(self.height_and_speed().0)
    }

    fn height_and_speed(&self) -> (i32, i32) {
        let (mut age, mut speed) = (self.age, BOMB_SPEED);
        for (steps, top) in BOMB_HOPS {
            if age < steps {
                return (HAND + parabola(age.into(), steps.into(), top), speed);
            }
            age -= steps;
            speed /= 2;
        }
        (0, 0)
    }
}

/// The height, `part` of the way through a `whole` flight that reaches `top`.
pub(crate) fn parabola(part: i32, whole: i32, top: i32) -> i32 {
    4 * top * part * (whole - part) / (whole * whole)
}

/// From `judge`. A swing's first decision is a `swing`, hit or miss, and each further hit a `cleave`.
pub(super) fn cleave(player: &Player, pack: &Pack, view: &View<Look>) -> Vec<Decision> {
    let age = ATTACK_COOLDOWN.saturating_sub(player.attack_wait);
    if pack.has_shot || age >= CLEAVE_STEPS {
        return Vec::new();
    }
    let [first, last] =
        [player.aim - SWING_SPREAD, player.aim + SWING_SPREAD].map(|edge| edge.way(SWING_REACH));
    let mut fresh = hitboxes(view, |thing| thing == Thing::Pot);
    fresh.retain(|target| !pack.struck.contains(&target.id));
    let mut decisions = Decision::all("cleave", player.pos, Shape::Arc { first, last }, fresh, &[]);
    if age == 0 {
        decisions[0].kind = "swing".into();
    } else {
        decisions.retain(|decision| decision.hit().is_some());
    }
    with_damage(decisions, SWING_DAMAGE.saturating_add(pack.sword), view)
}

/// From `step_owned`.
pub(crate) fn fly(context: &StepContext<Arena>, player: &mut Player) -> Vec<Decision> {
    let Some(pack) = player.pack_mut() else {
        return Vec::new();
    };
    if pack.arrows.is_empty() && pack.bomb.is_none() {
        return Vec::new();
    }
    let barriers = barriers(context.view);
    let mut decisions = fly_arrows(context, &barriers, pack);
    decisions.extend(fly_bomb(context, &barriers, pack));
    decisions
}

fn fly_arrows(context: &StepContext<Arena>, barriers: &[Rect], pack: &mut Pack) -> Vec<Decision> {
    let targets = hitboxes(context.view, |thing| {
        matches!(thing, Thing::Pot | Thing::Crystal { .. })
    });
    let mut hits = Vec::new();
    pack.arrows.retain_mut(|arrow| {
        let (from, to) = (arrow.pos, arrow.pos + arrow.aim.way(ARROW_SPEED));
        let stop = stop(context.level, barriers, from, to);
        arrow.pos = stop.unwrap_or(to);
        arrow.age = arrow.age.saturating_add(1);
        let shaft = Shape::Capsule {
            to: arrow.pos,
            radius: px(3),
        };
        let decision = Decision::nearest("arrow", from, shaft, targets.iter().copied(), &[]);
        if decision.hit().is_some() {
            hits.push(decision);
            return false;
        }
        stop.is_none() && arrow.age < ARROW_STEPS
    });
    with_damage(hits, ARROW_DAMAGE.saturating_add(pack.bow), context.view)
}

/// A bomb's first decision is a `blast`, hit or miss, and each further hit a `splash`.
fn fly_bomb(context: &StepContext<Arena>, barriers: &[Rect], pack: &mut Pack) -> Vec<Decision> {
    let Some(bomb) = &mut pack.bomb else {
        return Vec::new();
    };
    let way = bomb.aim.way(bomb.height_and_speed().1);
    if stop(context.level, barriers, bomb.pos, bomb.pos + way + way).is_none() {
        bomb.pos += way;
    }
    bomb.age = bomb.age.saturating_add(1);
    let centre = bomb.pos;
    let is_over_pit = Map::of(context.level.scene).is_some_and(|map| map.under(centre).is_pit());
    let fuse = if is_over_pit {
        BOMB_HOPS[0].0
    } else {
        FUSE_STEPS
    };
    if bomb.age < fuse {
        return Vec::new();
    }
    pack.bomb = None;
    let targets = hitboxes(context.view, |thing| {
        matches!(thing, Thing::Pot | Thing::Rubble)
    });
    let blast = Shape::Circle {
        reach: BLAST_RADIUS,
    };
    let mut decisions = Decision::all("splash", centre, blast, targets, &[]);
    decisions[0].kind = "blast".into();
    with_damage(decisions, BLAST_DAMAGE, context.view)
}

fn stop(level: &Level, barriers: &[Rect], from: Pos, to: Pos) -> Option<Pos> {
    let is_barred = barriers
        .iter()
        .any(|barrier| barrier.entry(from, to).is_some());
    if is_barred {
        Some(from)
    } else {
        level.stop(from, to)
    }
}

/// Those of every creature in the picture, and of the things that this weapon `affects`.
fn hitboxes(view: &View<Look>, affects: fn(Thing) -> bool) -> Vec<Target> {
    let mut targets = Vec::new();
    for entity in view.entities_where(|look| look.is_foe() || look.thing().is_some_and(affects)) {
        match entity.look {
            Look::Boss(_) => targets.extend(boss::hitboxes(&entity)),
            Look::Thing(Thing::Rubble) => {
                targets.push(Target::boxed(
                    entity.id,
                    entity.pos,
                    Pos::new(TILE / 2, TILE / 2),
                ));
            }
            look => targets.push(Target::new(entity.id, entity.pos, look.radius())),
        }
    }
    targets
}

fn with_damage(decisions: Vec<Decision>, damage: u8, view: &View<Look>) -> Vec<Decision> {
    let weigh = |decision: Decision| match decision.hit().and_then(|id| view.get(id)) {
        Some(target) if matches!(target.look, Look::Boss(_)) => {
            let damage = boss::damage_to(decision.part, damage);
            decision.with_data(&damage)
        }
        Some(_) => decision.with_data(&damage),
        None => decision,
    };
    decisions.into_iter().map(weigh).collect()
}
