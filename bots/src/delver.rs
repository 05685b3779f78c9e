//! A fighter in the dungeon.
//!
//! Among bots it does whatever the task needs. With a person in the match it follows, fights what
//! is near, and does the second half of a task for two. The first half, and every task for one, it
//! leaves to the person.

use backswing_arena::dungeon::{
    BOMB_RANGE, Boss, Friend, Loot, Map, PLATE_REACH, Quest, Route, TILE, Task, Thing, USE_REACH,
};
use backswing_arena::{
    Angle, Arena, BulletKind, Deed, Dice, Input, Look, Pose, REVIVE_RANGE, SWING_REACH, WALK_SPEED,
    Walk, px,
};
use backswing_guest::Frame;
use backswing_shared::{Entity, Id, Pos, Rect};
use rand::RngExt;

use crate::moves::{downed_friend, give_way, sidestep};

/// It waits so many steps before it leads, since a person's window opens later than a bot joins.
const HEAD_START: u32 = 150;
/// It fights what is this near, with its sword within the second distance.
const FIGHTING_RANGE: i32 = px(420);
const CHARGE_RANGE: i32 = px(150);
/// It keeps this near to a person, and doesn't fight on further off than the second distance.
const HEEL: i32 = px(130);
const LEASH: i32 = px(480);
const LOOT_RANGE: i32 = px(200);
/// A player this near to the place for shooting a crystal has taken it.
const STAND_REACH: i32 = 3 * TILE;
/// After trying for so many steps to get anywhere, it wanders for the second number.
const PATIENCE: u32 = 75;
const WANDER: u32 = 16;
/// It takes one chance in so many to swing and to shoot: among bots, and beside a person.
const ODDS: [u32; 2] = [3, 8];
const MODEST_ODDS: [u32; 2] = [14, 45];

#[derive(Default)]
pub(crate) struct Delver {
    pub quest: Option<Quest>,
    route: Option<Route>,
    /// Where it last was that is not near here, and for how many steps it has tried to leave.
    anchor: (Pos, u32),
    wander: Walk,
}

/// What a bot means to do about a place.
#[derive(Clone, Copy)]
enum Errand {
    /// Get within so many units of it.
    Reach(Pos, i32),
    /// Stand just there, come what may.
    Hold(Pos),
    Use(Pos),
    Bomb(Pos),
    /// Stand at the first place, and shoot at the second.
    Shoot(Pos, Pos),
}

/// One step's picture, and the questions that a bot asks of it.
struct Scene<'a> {
    frame: &'a Frame<Arena>,
    map: &'static Map,
    quest: Quest,
    me: Pos,
    /// The nearest person, placed exactly if it is in the picture.
    person: Option<Friend>,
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
        let scene = Scene {
            frame,
            map: Map::at(depth),
            quest,
            me: frame.player.pos,
            person,
        };

        let errand = scene.errand(depth);
        let mut input = self.run(&scene, errand, rest);
        let is_posted = matches!(errand, Errand::Hold(_) | Errand::Shoot(..));
        let is_busy = input.swing || input.shoot || frame.player.has_crate();
        let is_afloat = frame.me.ride.is_some();
        let is_free = !is_posted && !is_afloat && !frame.player.has_crate();

        if let Some(foe) = scene.nearest_foe().filter(|_| !is_busy) {
            let (blow, place) = scene.fight(&foe, dice, input);
            input = blow;
            if let Some(place) = place.filter(|_| is_free) {
                input.walk = self.head_for(&scene, place, px(20));
            }
        } else if let Some(loot) = scene.nearest_loot().filter(|_| is_free && !is_busy) {
            input.walk = self.head_for(&scene, loot, 0);
        }
        if let Some(friend) = downed_friend(frame).filter(|&friend| scene.can_walk_to(friend)) {
            input.walk = self.head_for(&scene, friend, REVIVE_RANGE / 2);
        } else if is_free && input.walk == Walk::STILL {
            input.walk = give_way(frame).unwrap_or(Walk::STILL);
        }
        input.walk = self.unstick(&scene, dice, input.walk);
        if input.deed().is_none() {
            if let Some(walk) = sidestep(frame, input.walk) {
                input.walk = walk;
            }
            input.roll = scene.is_shard_near();
        }
        if let Some(door) = scene.nearest(|thing| thing == Thing::Door { is_open: false })
            && door.distance(scene.me) < USE_REACH - px(4)
            && person.is_none()
            && !frame.player.has_crate()
        {
            input = input.doing(Deed::Use);
        }
        input
    }

    /// Corners, creatures and two aims that pull against each other can all hold it in one place.
    fn unstick(&mut self, scene: &Scene, dice: &mut Dice, walk: Walk) -> Walk {
        let (anchor, steps) = self.anchor;
        let ahead = scene.me + walk.angle().map_or(Pos::ZERO, |heading| heading.way(TILE));
        let awaits_ferry = [scene.me, ahead]
            .iter()
            .any(|&pos| scene.map.under(pos).letter == b'~');
        let is_getting_on =
            walk == Walk::STILL || awaits_ferry || scene.me.distance(anchor) > TILE / 2;
        if steps == PATIENCE + WANDER || (steps < PATIENCE && is_getting_on) {
            self.anchor = (scene.me, 0);
            return walk;
        }
        if steps == PATIENCE {
            self.wander = Walk::new(dice.random_range(-1..=1), dice.random_range(-1..=1));
        }
        self.anchor.1 += 1;
        if steps < PATIENCE { walk } else { self.wander }
    }

    fn run(&mut self, scene: &Scene, errand: Errand, rest: Input) -> Input {
        let (goal, near_enough) = match errand {
            Errand::Reach(goal, near_enough) => (goal, near_enough),
            Errand::Hold(goal) | Errand::Shoot(goal, _) => (goal, PLATE_REACH / 3),
            Errand::Use(goal) => (goal, USE_REACH / 2),
            Errand::Bomb(goal) => (goal, BOMB_RANGE / 2),
        };
        let walk = self.head_for(scene, goal, near_enough);
        let input = Input {
            walk,
            aim: walk.angle().unwrap_or(rest.aim),
            ..rest
        };
        let aiming_at = |place: Pos| Input {
            aim: Angle::of(place - scene.me),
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
    fn head_for(&mut self, scene: &Scene, goal: Pos, near_enough: i32) -> Walk {
        if scene.me.distance(goal) <= near_enough {
            return Walk::STILL;
        }
        if scene.can_walk_to(goal) {
            return Walk::along(goal - scene.me);
        }
        self.route.take_if(|route| !route.leads_to(scene.map, goal));
        let route = self.route.get_or_insert_with(|| scene.map.route(goal));
        // Each axis by itself, since the nearest of the eight directions can catch on a corner.
        let way = route.next(scene.me).unwrap_or(goal) - scene.me;
        Walk::new(way.x / WALK_SPEED, way.y / WALK_SPEED)
    }
}

impl Scene<'_> {
    fn errand(&self, depth: u8) -> Errand {
        let Quest {
            task, mark, room, ..
        } = self.quest;
        let stairs = Errand::Reach(self.map.stairs(), 0);
        let wait = Errand::Reach(self.me, 0);
        if let Some(person) = self.person {
            return match person.depth.cmp(&depth) {
                std::cmp::Ordering::Greater => stairs,
                std::cmp::Ordering::Less => wait,
                std::cmp::Ordering::Equal => {
                    let help = self.help(person.pos).filter(|_| self.quest.depth == depth);
                    help.unwrap_or(Errand::Reach(person.pos, HEEL))
                }
            };
        }
        if self.quest.depth != depth {
            return if self.quest.depth > depth {
                stairs
            } else {
                wait
            };
        }
        let chest = self.nearest(|thing| thing == Thing::Chest { is_open: false });
        if let Some(chest) =
            chest.filter(|&chest| !self.frame.player.has_crate() && self.can_walk_to(chest))
        {
            return Errand::Use(chest);
        }
        match task {
            Task::Lever | Task::Crown => Errand::Use(mark),
            Task::Rubble => Errand::Bomb(mark),
            Task::Stairs => stairs,
            Task::Clear | Task::Boss => Errand::Reach(mark, 2 * TILE),
            Task::Hold if self.map.under(self.me).room > room => self.to_lever(),
            Task::Plates | Task::Hold => self.weigh_plates(),
            Task::Crystals => self.take_stand().unwrap_or(wait),
        }
    }

    /// The other half of what the person at this place has begun.
    fn help(&self, person: Pos) -> Option<Errand> {
        let Quest { task, room, .. } = self.quest;
        let is_near = |place: &Pos, reach| place.distance(person) <= reach;
        match task {
            Task::Plates => {
                let is_begun = self
                    .map
                    .places(b'P', room)
                    .iter()
                    .any(|plate| is_near(plate, PLATE_REACH));
                match self.free_plates()[..] {
                    [last] if is_begun => Some(Errand::Hold(last)),
                    _ => None,
                }
            }
            Task::Hold => {
                let plate = *self.map.places(b'P', room).first()?;
                let gate = *self.map.places(b'|', room).first()?;
                let is_waiting = is_near(&gate, 3 * TILE) && self.map.under(person).room == room;
                if is_near(&plate, PLATE_REACH)
                    || self.map.under(self.me).room > room && !self.is_through(person)
                {
                    Some(self.to_lever())
                } else {
                    self.free_plates()
                        .pop()
                        .filter(|_| is_waiting)
                        .map(Errand::Hold)
                }
            }
            Task::Crystals => {
                let is_begun = self
                    .map
                    .places(b'f', room)
                    .iter()
                    .any(|stand| is_near(stand, 2 * STAND_REACH));
                self.take_stand()
                    .filter(|_| is_begun && !self.quest.is_eased)
            }
            _ => None,
        }
    }

    fn is_through(&self, pos: Pos) -> bool {
        self.map.under(pos).room > self.quest.room
    }

    fn to_lever(&self) -> Errand {
        let levers = self.map.places(b'L', self.quest.room.saturating_add(1));
        Errand::Use(levers.first().copied().unwrap_or(self.quest.mark))
    }

    /// A crate goes on a plate before any bot does.
    fn weigh_plates(&self) -> Errand {
        let (mark, plates) = (self.quest.mark, self.map.places(b'P', self.quest.room));
        let free = self
            .free_plates()
            .into_iter()
            .min_by_key(|plate| plate.distance(self.me));
        if self.frame.player.has_crate() {
            return Errand::Use(free.unwrap_or(mark));
        }
        let is_loose = |pos: &Pos| {
            plates
                .iter()
                .all(|plate| plate.distance(*pos) > PLATE_REACH)
        };
        let crates = self.things(|thing| thing == Thing::Crate);
        let marked = crates
            .filter(is_loose)
            .find(|pos| pos.distance(mark) < TILE);
        let is_out_of_sight =
            mark.distance(self.me) > FIGHTING_RANGE && is_loose(&mark) && !self.is_through(mark);
        match (marked, free) {
            (Some(loose), _) => Errand::Use(loose),
            _ if is_out_of_sight => Errand::Reach(mark, 0),
            (_, Some(plate)) => Errand::Hold(plate),
            _ if self.quest.task == Task::Hold => self.to_lever(),
            _ => Errand::Reach(mark, HEEL),
        }
    }

    /// The plates that have neither a crate nor another player on them.
    fn free_plates(&self) -> Vec<Pos> {
        let crates: Vec<Pos> = self
            .things(|thing| matches!(thing, Thing::Crate | Thing::Carried))
            .collect();
        let set_down = self
            .frame
            .owned
            .iter()
            .filter(|own| own.look == Look::Thing(Thing::Carried) && own.height == 0);
        let weights: Vec<Pos> = crates
            .into_iter()
            .chain(set_down.map(|own| own.pos))
            .collect();
        let mut plates = self.map.places(b'P', self.quest.room);
        plates.retain(|&plate| {
            weights
                .iter()
                .all(|weight| weight.distance(plate) > PLATE_REACH)
                && !self.is_taken(plate, PLATE_REACH)
        });
        plates
    }

    /// Goes to shoot a crystal that nobody else is at.
    fn take_stand(&self) -> Option<Errand> {
        let Quest {
            room,
            mark,
            is_eased,
            ..
        } = self.quest;
        let mut stands = self.map.places(b'f', room);
        stands.retain(|&stand| {
            let is_persons = self
                .person
                .is_some_and(|person| (person.pos.y - stand.y).abs() < STAND_REACH);
            if is_eased {
                stand == mark
            } else {
                !is_persons && !self.is_taken(stand, STAND_REACH)
            }
        });
        let stand = stands
            .into_iter()
            .min_by_key(|stand| stand.distance(self.me))?;
        let crystal = self
            .map
            .places(b'C', room)
            .into_iter()
            .min_by_key(|crystal| crystal.distance(stand))?;
        Some(Errand::Shoot(stand, crystal))
    }

    /// Whether a place is another player's. Of two bots that are both there, the first to join stays.
    fn is_taken(&self, place: Pos, reach: i32) -> bool {
        let has_priority =
            |id: Id| id < self.frame.me.id || self.person.is_some_and(|person| person.id == id);
        let is_up = |look: &Look| matches!(look, Look::Player { pose, .. } if *pose != Pose::Down);
        self.frame.view.entities_where(is_up).any(|other| {
            other.pos.distance(place) <= reach
                && (self.me.distance(place) > reach || has_priority(other.id))
        })
    }

    /// The keys with which to attack `foe`, and the place to go to for it.
    fn fight(&self, foe: &Entity<&Look>, dice: &mut Dice, input: Input) -> (Input, Option<Pos>) {
        let (mut target, mut place) = (foe.pos, None);
        if matches!(foe.look, Look::Boss(_)) {
            let [.., sting] = Boss::parts(foe.id, foe.pos, foe.heading);
            let behind = sting.pos + (sting.pos - foe.pos).with_length(SWING_REACH * 3 / 4);
            // Round the boss and not through it.
            let (here, there) = (Angle::of(self.me - foe.pos), Angle::of(behind - foe.pos));
            let turn = (there - here + Angle::LEFT).steps() - Angle::LEFT.steps();
            let next =
                foe.pos + (here + Angle::new(turn.clamp(-100, 100))).way(behind.distance(foe.pos));
            (target, place) = (
                sting.pos,
                Some(next).filter(|&next| !self.map.under(next).is_wall()),
            );
        } else if self.can_walk_to(foe.pos) {
            let keeps = if self.me.distance(foe.pos) < CHARGE_RANGE {
                SWING_REACH * 2 / 3
            } else {
                self.me.distance(foe.pos)
            };
            place = Some(foe.pos + (self.me - foe.pos).with_length(keeps));
        }

        let distance = self.me.distance(target);
        let [swing_odds, shot_odds] = if self.person.is_some() {
            MODEST_ODDS
        } else {
            ODDS
        };
        let is_in_reach = distance < SWING_REACH + px(12);
        let input = Input {
            aim: Angle::of(target - self.me),
            swing: is_in_reach && dice.random_ratio(1, swing_odds),
            shoot: !is_in_reach && dice.random_ratio(1, shot_odds),
            ..input
        };
        let crowd = self
            .frame
            .view
            .entities_where(Look::is_foe)
            .filter(|other| other.pos.distance(target) < 2 * TILE);
        let is_worth_a_bomb = (distance - BOMB_RANGE).abs() < TILE
            && (crowd.count() > 1 || foe.look.radius() > px(20));
        let has_bomb = self
            .frame
            .player
            .pack()
            .is_some_and(|pack| pack.bomb_wait == 0);
        if is_worth_a_bomb && has_bomb && dice.random_ratio(1, shot_odds) {
            return (input.doing(Deed::Bomb), place);
        }
        (input, place)
    }

    /// The nearest foe that an arrow could reach. With a person, only one that is near to them too.
    fn nearest_foe(&self) -> Option<Entity<&Look>> {
        let room = self.map.under(self.me).room;
        let barriers: Vec<Rect> = self
            .things(Thing::is_barrier)
            .map(|pos| Rect::new(pos, pos).grown(TILE / 2))
            .collect();
        let is_fair_game = |foe: &Entity<&Look>| {
            foe.pos.distance(self.me) < FIGHTING_RANGE
                && self.map.under(foe.pos).room == room
                && self.person.is_none_or(|person| {
                    person.pos.distance(self.me) < LEASH || foe.pos.distance(self.me) < CHARGE_RANGE
                })
                && self.frame.level.stop(self.me, foe.pos).is_none()
                && barriers
                    .iter()
                    .all(|barrier| barrier.entry(self.me, foe.pos).is_none())
        };
        let foes = self
            .frame
            .view
            .entities_where(Look::is_foe)
            .filter(is_fair_game);
        foes.min_by_key(|foe| foe.pos.distance(self.me))
    }

    fn nearest_loot(&self) -> Option<Pos> {
        let is_hurt = self.frame.player.health < 5;
        let loot = self
            .nearest(|thing| matches!(thing, Thing::Loot(loot) if loot != Loot::Heart || is_hurt));
        loot.filter(|&loot| loot.distance(self.me) < LOOT_RANGE && self.can_walk_to(loot))
    }

    fn is_shard_near(&self) -> bool {
        self.frame
            .view
            .entities_where(Look::is_bullet)
            .any(|bullet| {
                matches!(*bullet.look, Look::Bullet { kind: BulletKind::Shard, heading }
                if (bullet.pos + heading.way(px(24))).distance(self.me) < px(24))
            })
    }

    /// Whether it is near, with no wall or pit on the straight way or just beside it.
    fn can_walk_to(&self, goal: Pos) -> bool {
        let (way, room) = (goal - self.me, self.map.under(self.me).room);
        if way.length() > FIGHTING_RANGE
            || self.map.under(goal).room != room
            || self.map.under(goal).is_secret != self.map.under(self.me).is_secret
        {
            return false;
        }
        let corners = [(-15, -15), (15, -15), (-15, 15), (15, 15)].map(|(x, y)| Pos::px(x, y));
        let samples = way.length() / (TILE / 3) + 1;
        (1..samples).all(|sample| {
            let pos = self.me + way.scaled(sample.into(), samples.into());
            corners.into_iter().all(|corner| {
                let tile = self.map.under(pos + corner);
                tile.is_ground() && tile.letter != b'D'
            })
        })
    }

    fn things(&self, wanted: impl Fn(Thing) -> bool) -> impl Iterator<Item = Pos> {
        let things = self
            .frame
            .view
            .entities_where(move |look| look.thing().is_some_and(&wanted));
        things.map(|thing| thing.pos)
    }

    fn nearest(&self, wanted: impl Fn(Thing) -> bool) -> Option<Pos> {
        self.things(wanted).min_by_key(|pos| pos.distance(self.me))
    }
}
