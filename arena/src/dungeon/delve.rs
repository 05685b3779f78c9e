//! One party's way through the dungeon, on the host: from task to task, to the crown, and again.

use std::collections::{BTreeMap, BTreeSet};

use backswing_shared::{
    Decision, Departure, Effect, Entity, Floor, Id, LeaveCause, TICKS_PER_SECOND, World,
};
use rand::RngExt;

use super::loot::Shares;
use super::map::middle_of;
use super::puzzle::Puzzle;
use super::storey::Storey;
use super::{FLOORS, Friend, Loot, Map, Pack, Quest, Task, Thing, rules};
use crate::bullets::Bullets;
use crate::event::announce;
use crate::revival::Revivals;
use crate::{Arena, Dice, Event, Level, Look, MAX_HEALTH, Phase, Player, Scene, Species, Status};

/// How long the ending is shown before the dungeon fills again.
const ENDING_TICKS: u32 = 20 * TICKS_PER_SECOND;
/// Ticks between reports to the guests, while the task stays the same.
const REPORT_TICKS: u32 = 20;

pub(crate) struct Delve {
    pub(super) shares: Shares,
    /// How deep the match's first floor is.
    first_depth: u8,
    /// Built on the first tick, when there is a world to put them in.
    storeys: Vec<Storey>,
    /// The floor of the puzzle.
    reached: usize,
    puzzle: Puzzle,
    revivals: Revivals,
    /// Ticks since the start, and how many it took to win.
    age: u32,
    won_at: Option<u32>,
    best: u32,
    people: BTreeSet<Id>,
    paused_by: Option<Id>,
    /// What each guest was last told.
    told: BTreeMap<Id, Status>,
}

impl Delve {
    pub fn new(first_depth: u8) -> Self {
        Self {
            shares: Shares::default(),
            first_depth: first_depth.clamp(1, FLOORS),
            storeys: Vec::new(),
            reached: 0,
            puzzle: Puzzle::default(),
            revivals: Revivals::default(),
            age: 0,
            won_at: None,
            best: 0,
            people: BTreeSet::new(),
            paused_by: None,
            told: BTreeMap::new(),
        }
    }

    pub(super) fn storey(&self, floor: Floor) -> Option<&Storey> {
        self.storeys.get(floor.0 as usize)
    }

    /// A newcomer starts in the room that the party has reached.
    pub fn newcomer(&self, seat: u8) -> Player {
        let map = Map::at(self.first_depth + self.reached as u8);
        let pack = Pack::on(Floor(self.reached as u32));
        Player::new(map.entrance(self.puzzle.room, seat), seat).with_pack(pack)
    }

    /// Bots leave the lead to anyone whose name is not a bot's.
    pub fn note_name(&mut self, id: Id, name: &str) {
        if !name.starts_with("bot-") {
            self.people.insert(id);
        }
    }

    pub fn depart(&mut self, world: &mut World<Arena>, departure: &Departure) {
        let id = departure.id;
        if let Some(pack) = world.player_mut(id).and_then(Player::pack_mut) {
            pack.leave_behind();
        }
        if self.paused_by == Some(id) {
            self.set_paused(world, id, false);
        }
        self.told.remove(&id);
        if departure.cause != LeaveCause::LinkFailed {
            self.people.remove(&id);
            self.shares.withdraw(world, id);
        }
    }

    /// Whoever comes back goes to the party, which may have moved on or started again.
    pub fn rejoin(&self, world: &mut World<Arena>, id: Id) {
        if let Some(player) = world.player_mut(id) {
            let start = self.newcomer(player.seat);
            player.teleport(start.pos);
            if let Some(pack) = player.pack_mut() {
                pack.floor = start.floor();
            }
        }
    }

    /// Among friends, anyone may pause or resume.
    pub fn set_paused(&mut self, world: &mut World<Arena>, by: Id, is_paused: bool) {
        self.paused_by = is_paused.then_some(by);
        if is_paused {
            world.pause();
        } else {
            world.resume();
        }
    }

    pub fn tick(&mut self, world: &mut World<Arena>, bullets: &mut Bullets, dice: &mut Dice) {
        if self.storeys.is_empty() {
            self.build(world, dice);
        }
        let players: Vec<(Id, Floor)> = world
            .players()
            .map(|(id, player)| (id, player.floor()))
            .collect();
        if players.is_empty() {
            return;
        }
        self.age = self.age.saturating_add(1);
        for &(id, floor) in &players {
            if let Some(below) = self.storeys.get(floor.0 as usize + 1) {
                world.prepare_floor(id, below.floor);
            }
        }
        for storey in &mut self.storeys {
            if players.iter().any(|&(_, floor)| floor == storey.floor) {
                storey.tick(world, bullets, dice);
            }
        }
        bullets.tick_among(world, |floor| {
            self.storey(floor).map(|storey| &storey.solid)
        });
        self.revivals.tick(world);

        let before = (self.reached, self.puzzle.room, self.won_at);
        match self.won_at {
            Some(won_at) if self.age - won_at >= ENDING_TICKS => {
                self.start_again(world, bullets, dice)
            }
            Some(_) => {}
            None => self.pursue(world, bullets, dice, &players),
        }
        if self.age % REPORT_TICKS == 1 || before != (self.reached, self.puzzle.room, self.won_at) {
            self.report(world);
        }
    }

    /// Carries out a decision of a player's own making.
    pub fn apply(
        &mut self,
        world: &mut World<Arena>,
        dice: &mut Dice,
        by: Id,
        decision: &Decision,
    ) {
        let floor = world.player(by).map(Player::floor).unwrap_or_default();
        if decision.kind == "set-down" {
            let id = world.spawn_on(floor, decision.origin, Look::Thing(Thing::Crate));
            self.puzzle.crates.push(id);
        }
        let Some(target) = decision.hit().and_then(|id| world.entity(id)).copied() else {
            return;
        };
        let Some(storey) = self.storeys.get_mut(target.floor.0 as usize) else {
            return;
        };
        let Entity { id, pos, look, .. } = target;
        let amount = rules::damage(decision);
        if look.is_foe() {
            let pos = decision
                .target_pos
                .filter(|_| matches!(look, Look::Boss(_)))
                .unwrap_or(pos);
            announce(
                world,
                floor,
                pos,
                Event::Damaged {
                    target: id,
                    by: Some(by),
                    pos,
                    amount,
                },
            );
        }
        if look.is_creature() {
            for creatures in &mut storey.creatures {
                creatures.hurt(world, id, decision.origin, amount);
            }
        } else {
            match (rules::effect(&look, decision), world.entity_mut(id)) {
                (Effect::Changed(look), Some(entity)) => entity.look = look,
                (Effect::Removed, _) => world.remove(id),
                _ => {}
            }
        }

        let is_gone = world.entity(id).is_none();
        if matches!(
            look,
            Look::Thing(Thing::Pot | Thing::Rubble) | Look::Boss(_)
        ) && is_gone
        {
            announce(world, floor, pos, Event::Broke { id, look, pos });
        }
        match look {
            Look::Thing(Thing::Crystal { .. }) => self.puzzle.note_lit(id),
            Look::Thing(Thing::Loot(_)) => self.shares.forget(id),
            Look::Thing(Thing::Rubble) => {
                storey.is_vault_open |= storey.map.under(pos).letter == b'%'
            }
            _ => {}
        }
        if is_gone || look == Look::Thing(Thing::Chest { is_open: false }) {
            let pieces = spoils(look, storey.map.under(pos).letter, dice);
            self.shares.drop(world, storey, pos, pieces);
        }
    }

    fn build(&mut self, world: &mut World<Arena>, dice: &mut Dice) {
        for (floor, depth) in (0..).map(Floor).zip(self.first_depth..=FLOORS) {
            let level = Level::new(Scene::Dungeon(depth), world.level().seed);
            if **world.level_of(floor) != level {
                world.set_level(floor, level);
            }
            self.storeys.push(Storey::build(world, dice, floor, depth));
        }
    }

    /// Works the present task, and goes on to the next when it is done.
    fn pursue(
        &mut self,
        world: &mut World<Arena>,
        bullets: &mut Bullets,
        dice: &mut Dice,
        players: &[(Id, Floor)],
    ) {
        let has_next_floor = self.reached + 1 < self.storeys.len();
        let storey = &mut self.storeys[self.reached];
        let is_left_behind =
            has_next_floor && players.iter().any(|&(_, floor)| floor.0 > storey.floor.0);
        if !self.puzzle.tick(world, storey, bullets, dice) && !is_left_behind {
            return;
        }
        let room = self.puzzle.room;
        storey.set_gate(world, room, true);
        match self.puzzle.task(storey) {
            Task::Crown => {
                self.won_at = Some(self.age);
                for creatures in &mut storey.creatures {
                    creatures.clear(world);
                }
                for (_, player) in world.players_mut() {
                    player.heal(MAX_HEALTH);
                }
                return;
            }
            Task::Stairs => {
                self.reached += 1;
                self.puzzle = Puzzle::of_room(0);
            }
            _ => self.puzzle = Puzzle::of_room(room + 1),
        }
        // So that the report which follows has the new task's mark.
        self.pursue(world, bullets, dice, players);
    }

    fn start_again(&mut self, world: &mut World<Arena>, bullets: &mut Bullets, dice: &mut Dice) {
        bullets.clear(world);
        let everything: Vec<Id> = world.entities().map(|entity| entity.id).collect();
        for id in everything {
            world.remove(id);
        }
        *self = Self {
            best: self.best,
            people: std::mem::take(&mut self.people),
            ..Self::new(self.first_depth)
        };
        self.build(world, dice);
        for (_, player) in world.players_mut() {
            player.restart_as(self.newcomer(player.seat));
        }
        self.pursue(world, bullets, dice, &[]);
    }

    fn report(&mut self, world: &mut World<Arena>) {
        let players: Vec<Friend> = world
            .players()
            .map(|(id, player)| Friend {
                id,
                depth: self
                    .storey(player.floor())
                    .map_or(FLOORS, |storey| storey.depth),
                pos: middle_of(player.pos),
                is_person: self.people.contains(&id),
            })
            .collect();
        let packs = world.players().filter_map(|(_, player)| player.pack());
        let score = packs.map(|pack| u32::from(pack.gold)).sum();
        self.best = self.best.max(score);

        let storey = &self.storeys[self.reached];
        for me in &players {
            let others = players.iter().filter(|other| other.id != me.id);
            let friend = others.min_by_key(|other| {
                (
                    !other.is_person,
                    other.depth.abs_diff(me.depth),
                    other.pos.distance(me.pos),
                )
            });
            let quest = Quest {
                depth: storey.depth,
                room: self.puzzle.room,
                task: self.puzzle.task(storey),
                mark: self.puzzle.mark,
                is_eased: self.puzzle.is_eased,
                friend: friend.copied(),
                won_in: self.won_at.map(|ticks| ticks / TICKS_PER_SECOND),
            };
            let status = Status {
                wave: storey.depth.into(),
                score,
                best: self.best,
                phase: Phase::Delving(quest),
            };
            if self.told.insert(me.id, status) != Some(status) {
                world.send(me.id, status);
            }
        }
    }
}

/// What each player gets when something that stood on `letter` is slain, broken or opened.
fn spoils(look: Look, letter: u8, dice: &mut Dice) -> &'static [Loot] {
    use Loot::*;
    match look {
        Look::Thing(Thing::Chest { .. }) => match letter {
            b'W' => &[Sword, Coin, Coin, Heart],
            b'B' => &[Bow, Coin, Coin, Heart],
            _ => &[Heart, Coin, Coin, Coin, Coin, Coin],
        },
        Look::Boss(_) => &[Coin; 10],
        Look::Creature {
            species: Species::Golem,
            ..
        } => &[Heart, Coin, Coin, Coin],
        Look::Thing(Thing::Pot) if dice.random_ratio(2, 5) => &[Heart],
        Look::Creature { .. } if dice.random_ratio(1, 8) => &[Heart],
        Look::Thing(Thing::Pot) | Look::Creature { .. } => &[Coin],
        _ => &[],
    }
}
