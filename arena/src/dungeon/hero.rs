//! A player's step in the dungeon.
//!
//! Everything here is decided from the picture that the player saw, so its guest and the host
//! agree, and none of it costs a correction: not a gate that shuts, a creature in the way, a ride
//! on the ferry, the stairs, or getting up again after a fall.

use backswing_shared::{Floor, Id, Owned, Pos, Rect, Ride, StepContext, View};
use serde::{Deserialize, Serialize};

use super::boss::{BODY_RADIUS, is_aloft};
use super::things::square;
use super::weapons::{Arrow, BOMB_COOLDOWN, Bomb};
use super::{Map, Thing};
use crate::{
    Arena, Attack, Deed, Input, Level, Look, MAX_HEALTH, Mood, PLAYER_RADIUS, Player, Species, px,
};

/// How far a player reaches with the use key, in units.
pub const USE_REACH: i32 = px(64);
/// A player that nobody revives gets up at its room's entrance after so many steps.
pub const DOWN_STEPS: u16 = 480;

const USE_COOLDOWN: u8 = 12;
/// A crate that was set down stays its carrier's own until the host's one shows, or for this long.
const HANDOVER_STEPS: u8 = 120;
const OVERHEAD: i32 = px(30);
/// From a player's centre to where it meets the floor.
const FEET: Pos = Pos::px(0, 10);
/// No creature shoves a player further than this in a step.
const SHOVE: i32 = px(3);

/// The keys of what a player owns. Its arrows take those from here up.
pub(super) const FIRST_ARROW_KEY: u32 = 2;
const CRATE_KEY: u32 = 0;
const BOMB_KEY: u32 = 1;

/// What a player has in the dungeon alone. It is all predicted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pack {
    /// Counted from the floor on which the match began.
    pub floor: Floor,
    /// What it has picked up.
    pub gold: u16,
    /// What its loot adds to the damage of a swing.
    pub sword: u8,
    /// And of an arrow.
    pub bow: u8,
    /// Steps until it can throw a bomb again.
    pub bomb_wait: u8,
    /// It can't attack with its hands full.
    pub has_crate: bool,
    /// For how many steps it has been down.
    pub down_steps: u16,
    pub(crate) has_shot: bool,
    pub(crate) ride: Option<Ride>,
    /// Those that its swing has already hit.
    pub(super) struck: Vec<Id>,
    pub(super) arrows: Vec<Arrow>,
    pub(super) bomb: Option<Bomb>,
    /// Where it has just put its crate, and for how many more steps that is shown.
    set_down: Option<(Pos, u8)>,
    use_wait: u8,
}

impl Pack {
    pub(crate) fn on(floor: Floor) -> Self {
        Self {
            floor,
            ..Self::default()
        }
    }

    /// Whether the use key would act in the next step.
    pub fn can_use(&self) -> bool {
        self.use_wait <= 1
    }

    pub(super) fn has_just_used(&self) -> bool {
        self.use_wait == USE_COOLDOWN
    }

    /// Where the last step put the crate, if it did.
    pub(super) fn just_set_down(&self) -> Option<Pos> {
        let (pos, steps_left) = self.set_down?;
        (steps_left == HANDOVER_STEPS).then_some(pos)
    }

    /// Lets go of all that can't come along to another place.
    pub(super) fn leave_behind(&mut self) {
        self.arrows.clear();
        self.bomb = None;
        self.has_crate = false;
        self.set_down = None;
        self.ride = None;
    }
}

/// From `step_in_view`.
pub(crate) fn step(context: &StepContext<Arena>, player: &mut Player, input: &Input) {
    let (level, view) = (context.level, context.view);
    let (Some(depth), Some(pack)) = (level.scene.depth(), player.pack()) else {
        return;
    };
    let (map, ride, has_crate) = (Map::at(depth), pack.ride, pack.has_crate);
    let deed = input.deed().filter(|_| !player.is_down());
    let is_armed = input.deed().is_none() && !has_crate && !player.is_down();
    let keys = Input {
        swing: input.swing && is_armed,
        shoot: input.shoot && is_armed,
        roll: input.roll && input.deed().is_none(),
        ..*input
    };

    player.pos = view.carry(player.pos, ride);
    let mut way = player.next_way(level.scene, &keys);
    if !player.is_down() {
        way = round_creatures(view, player.pos, way);
    }
    let ride = walk(level, map, view, &mut player.pos, way);
    player.start_attack(&keys);

    let (pos, aim, attack) = (player.pos, player.aim, player.attack());
    let Some(pack) = player.pack_mut() else {
        return;
    };
    pack.ride = ride;
    pack.bomb_wait = pack.bomb_wait.saturating_sub(1);
    pack.use_wait = pack.use_wait.saturating_sub(1);
    hand_crate_over(view, pack);
    match (attack, deed) {
        (Some(Attack::Swing), _) => pack.struck.clear(),
        (Some(Attack::Shot), _) => pack.arrows.push(Arrow::new(context.step, pos, aim)),
        (_, Some(Deed::Bomb)) if pack.bomb_wait == 0 && !has_crate => {
            pack.bomb_wait = BOMB_COOLDOWN;
            pack.bomb = Some(Bomb::new(pos, aim));
        }
        (_, Some(Deed::Use)) if pack.use_wait == 0 => {
            pack.use_wait = USE_COOLDOWN;
            if has_crate && ride.is_none() {
                pack.has_crate = false;
                pack.set_down = Some((place_for_crate(view, pos), HANDOVER_STEPS));
            }
        }
        _ => {}
    }

    if map.under(pos).letter == b'>' {
        pack.floor.0 = pack.floor.0.saturating_add(1);
        pack.leave_behind();
        player.teleport(Map::at(depth.saturating_add(1)).entrance(0, player.seat));
    }
    count_time_down(map, player);
}

/// From `show_owned`.
pub(crate) fn show_owned(player: &Player) -> Vec<Owned<Look>> {
    let Some(pack) = player.pack() else {
        return Vec::new();
    };
    let mut things: Vec<_> = pack.arrows.iter().map(Arrow::show).collect();
    if let Some(bomb) = &pack.bomb {
        things.push(bomb.show(BOMB_KEY));
    }
    let look = Look::Thing(Thing::Carried);
    if pack.has_crate {
        let height = player.height() + OVERHEAD;
        let ride = pack.ride.map(|ride| ride.with_height(height));
        things.push(
            Owned::new(CRATE_KEY, player.pos, look)
                .with_height(height)
                .riding(ride),
        );
    } else if let Some((pos, _)) = pack.set_down {
        things.push(Owned::new(CRATE_KEY, pos, look));
    }
    things
}

/// The doors, gates and cracked walls that are shut in this picture.
pub(super) fn barriers(view: &View<Look>) -> Vec<Rect> {
    view.entities_where(|look| look.thing().is_some_and(Thing::is_barrier))
        .map(|barrier| square(barrier.pos, 1))
        .collect()
}

/// Bends `way` round the creatures that stand in it, and out of any that has walked into the player.
fn round_creatures(view: &View<Look>, from: Pos, way: Pos) -> Pos {
    let blocks = |look: &Look| match *look {
        Look::Creature { species, mood, .. } => species != Species::Bat && mood != Mood::Rising,
        Look::Boss(_) => true,
        _ => false,
    };
    let mut to = from + way;
    for body in view.entities_where(blocks).filter(|body| !is_aloft(body)) {
        let radius = match body.look {
            Look::Boss(_) => BODY_RADIUS,
            look => look.radius(),
        };
        let apart = radius + PLAYER_RADIUS;
        if to.distance(body.pos) < apart {
            to = body.pos + (to - body.pos).with_length(apart.min(from.distance(body.pos) + SHOVE));
        }
    }
    let bent = to - from;
    bent.with_length(bent.length().min(way.length().max(SHOVE)))
}

/// Moves `pos` as far along `way` as walls, barriers and pits allow, and gives its ride if it ends on the ferry.
fn walk(level: &Level, map: &Map, view: &View<Look>, pos: &mut Pos, way: Pos) -> Option<Ride> {
    let is_ferry = |look: &Look| *look == Look::Thing(Thing::Ferry);
    let ferry_under = |pos: Pos| {
        view.entities_where(is_ferry)
            .find(|ferry| square(ferry.pos, 2).grown(px(2)).contains(pos + FEET))
    };
    let is_over_pit = |pos: Pos| map.under(pos + FEET).is_pit();
    let has_footing = |pos: Pos| !is_over_pit(pos) || ferry_under(pos).is_some();

    if way != Pos::ZERO {
        let barriers = barriers(view);
        for part in [Pos::new(way.x, 0), Pos::new(0, way.y)] {
            let to = level.slide(*pos, part, PLAYER_RADIUS);
            // A player that a gate has shut on, or that the ferry has left behind, may walk free.
            let is_entered = |barrier: &Rect| {
                let solid = barrier.grown(PLAYER_RADIUS);
                solid.contains(to) && !solid.contains(*pos)
            };
            if !barriers.iter().any(is_entered) && (has_footing(to) || !has_footing(*pos)) {
                *pos = to;
            }
        }
    }
    if !is_over_pit(*pos) {
        return None;
    }
    ferry_under(*pos).map(|ferry| Ride::on(&ferry, *pos))
}

/// On a plate if one is in reach, and otherwise just where the player stands.
fn place_for_crate(view: &View<Look>, pos: Pos) -> Pos {
    view.entities_where(|look| matches!(look, Look::Thing(Thing::Plate { .. })))
        .map(|plate| plate.pos)
        .find(|plate| plate.distance(pos) < USE_REACH)
        .unwrap_or(pos)
}

/// The host spawns a crate that was set down. Without this it would vanish for a round trip.
fn hand_crate_over(view: &View<Look>, pack: &mut Pack) {
    let Some((pos, steps_left)) = pack.set_down else {
        return;
    };
    let mut crates = view.entities_where(|look| *look == Look::Thing(Thing::Crate));
    let is_there = crates.any(|shown| shown.pos == pos);
    pack.set_down = (!is_there && steps_left > 1).then(|| (pos, steps_left - 1));
}

fn count_time_down(map: &Map, player: &mut Player) {
    let is_down = player.is_down();
    let Some(pack) = player.pack_mut() else {
        return;
    };
    pack.down_steps = if is_down {
        pack.down_steps.saturating_add(1)
    } else {
        0
    };
    if pack.down_steps >= DOWN_STEPS {
        pack.gold -= pack.gold / 4;
        pack.leave_behind();
        player.heal(MAX_HEALTH);
        player.teleport(map.entrance(map.under(player.pos).room, player.seat));
    }
}
