//! A fighter in the dungeon.
//!
//! Among bots it does whatever the task needs. With a person in the match it follows, fights what
//! is near, and does the second half of a task for two. The first half, and every task for one, it
//! leaves to the person.

mod errands;
mod fight;
mod situation;

use backswing_arena::dungeon::{
    BOMB_RANGE, Map, PLATE_REACH, Quest, Route, TILE, Thing, USE_REACH,
};
use backswing_arena::{Angle, Arena, Deed, Dice, Input, REVIVE_RANGE, WALK_SPEED, Walk, px};
use backswing_guest::Frame;
use backswing_shared::Pos;
use rand::RngExt;

use self::errands::Errand;
use self::situation::Situation;
use crate::moves::{downed_friend, give_way, sidestep};

/// It waits so many steps before it leads, since a person's window opens later than a bot joins.
const HEAD_START: u32 = 150;
/// After trying for so many steps to get anywhere, it wanders for the second number.
const PATIENCE: u32 = 75;
const WANDER: u32 = 16;
#[derive(Default)]
pub(crate) struct Delver {
    pub quest: Option<Quest>,
    route: Option<Route>,
    /// Where it last was that is not near here, and for how many steps it has tried to leave.
    anchor: (Pos, u32),
    wander: Walk,
}

impl Delver {
    pub fn steer(&mut self, frame: &Frame<Arena>, dice: &mut Dice, rest: Input) -> Input {
        let (Some(quest), Some(depth)) = (self.quest, frame.level.scene.depth()) else {
            return rest;
        };
        if quest.won_in.is_some() || frame.step.0 < HEAD_START {
            return rest;
        }
        let mut person = quest.friend.filter(|friend| friend.is_person);
        if let Some(person) = &mut person {
            person.pos = frame
                .view
                .get(person.id)
                .map_or(person.pos, |seen| seen.pos);
        }
        let now = Situation {
            frame,
            map: Map::at(depth),
            quest,
            me: frame.player.pos,
            person,
        };

        let errand = now.errand(depth);
        let mut input = self.run(&now, errand, rest);
        let is_posted = matches!(errand, Errand::Hold(..) | Errand::Shoot(..));
        let is_busy = input.swing || input.shoot || frame.player.has_crate();
        let is_afloat = frame.me.ride.is_some();
        let is_free = !is_posted && !is_afloat && !frame.player.has_crate();

        if let Some(foe) = now.nearest_foe().filter(|_| !is_busy) {
            let (blow, place) = now.fight(&foe, dice, input);
            input = blow;
            if let Some(place) = place.filter(|_| is_free) {
                input.walk = self.head_for(&now, place, px(20));
            }
        } else if let Some(loot) = now.nearest_loot().filter(|_| is_free && !is_busy) {
            input.walk = self.head_for(&now, loot, 0);
        }
        if let Some(friend) = downed_friend(frame).filter(|&friend| now.can_walk_to(friend)) {
            input.walk = self.head_for(&now, friend, REVIVE_RANGE / 2);
        } else if is_free && input.walk == Walk::STILL {
            input.walk = give_way(frame).unwrap_or(Walk::STILL);
        }
        input.walk = self.unstick(&now, dice, input.walk);
        if input.deed().is_none() {
            if let Some(walk) = sidestep(frame, input.walk) {
                input.walk = walk;
            }
            input.roll = now.is_shard_near();
        }
        if let Some(door) = now.nearest(|thing| thing == Thing::Door { is_open: false })
            && door.distance(now.me) < USE_REACH - px(4)
            && person.is_none()
            && !frame.player.has_crate()
        {
            input = input.doing(Deed::Use);
        }
        input
    }

    /// Corners, creatures and two aims that pull against each other can all hold it in one place.
    fn unstick(&mut self, now: &Situation, dice: &mut Dice, walk: Walk) -> Walk {
        let (anchor, steps) = self.anchor;
        let ahead = now.me + walk.angle().map_or(Pos::ZERO, |heading| heading.way(TILE));
        let awaits_ferry = [now.me, ahead]
            .iter()
            .any(|&pos| now.map.under(pos).letter == b'~');
        let is_getting_on =
            walk == Walk::STILL || awaits_ferry || now.me.distance(anchor) > TILE / 2;
        if steps == PATIENCE + WANDER || (steps < PATIENCE && is_getting_on) {
            self.anchor = (now.me, 0);
            return walk;
        }
        if steps == PATIENCE {
            self.wander = Walk::new(dice.random_range(-1..=1), dice.random_range(-1..=1));
        }
        self.anchor.1 += 1;
        if steps < PATIENCE { walk } else { self.wander }
    }

    fn run(&mut self, now: &Situation, errand: Errand, rest: Input) -> Input {
        let (goal, near_enough) = match errand {
            Errand::Reach(goal, near_enough) | Errand::Hold(goal, near_enough) => {
                (goal, near_enough)
            }
            Errand::Shoot(goal, _) => (goal, PLATE_REACH / 3),
            Errand::Use(goal) => (goal, USE_REACH / 2),
            Errand::Bomb(goal) => (goal, BOMB_RANGE / 2),
        };
        let walk = self.head_for(now, goal, near_enough);
        let input = Input {
            walk,
            aim: walk.angle().unwrap_or(rest.aim),
            ..rest
        };
        let aiming_at = |place: Pos| Input {
            aim: Angle::of(place - now.me),
            ..input
        };
        match errand {
            Errand::Use(_) if walk == Walk::STILL => input.doing(Deed::Use),
            Errand::Bomb(wall) if walk == Walk::STILL => aiming_at(wall).doing(Deed::Bomb),
            Errand::Shoot(_, crystal) if walk == Walk::STILL => Input {
                shoot: true,
                ..aiming_at(crystal)
            },
            _ => input,
        }
    }

    /// Straight there if the way is clear, and otherwise by the tiles. A pit stops a player, so to
    /// take the ferry it need only keep walking.
    fn head_for(&mut self, now: &Situation, goal: Pos, near_enough: i32) -> Walk {
        if now.me.distance(goal) <= near_enough {
            return Walk::STILL;
        }
        if now.can_walk_to(goal) {
            return Walk::along(goal - now.me);
        }
        self.route.take_if(|route| !route.leads_to(now.map, goal));
        let route = self.route.get_or_insert_with(|| now.map.route(goal));
        // Each axis by itself, since the nearest of the eight directions can catch on a corner.
        let way = route.next(now.me).unwrap_or(goal) - now.me;
        Walk::new(way.x / WALK_SPEED, way.y / WALK_SPEED)
    }
}
