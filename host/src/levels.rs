//! Level changes: keeping prediction exact while a level is on its way to a guest.
//!
//! A step must be played in the same level on both ends, and a level takes any time to arrive. So
//! each snapshot lists the levels that its guest has said that it has, and a step uses the one that
//! its own picture lists for its floor. If there is none, the step does nothing on either end.
//!
//! Level 7 is sent in tick 100, and the guest's answer comes in tick 112. Snapshots from 112 on
//! list it. A step on that floor waits if its view is at 111, and moves if it is at 112.

use std::collections::BTreeMap;
use std::sync::Arc;

use backswing_shared::internal::interpolation::LevelList;
use backswing_shared::internal::rules::{HostAccess, Numbered};
use backswing_shared::internal::wire::{
    MAX_HELD_LEVELS, MAX_LEVEL_BYTES, Malformed, ToGuest, check_size, pack,
};
use backswing_shared::{Entity, Floor, Game, TICKS_PER_SECOND, Tick, TooLarge, World};
use bytes::Bytes;

/// How long a player may play on in a level that has been replaced.
const GRACE_TICKS: u32 = TICKS_PER_SECOND;

/// How long a level is kept after it was last listed: longer than any step's picture can be old.
const KEPT_TICKS: u32 = 2 * TICKS_PER_SECOND;

/// A `message` that holds a level, packed once for any number of guests.
pub(crate) fn pack_level<G: Game>(
    level: &Numbered<G::Level>,
    message: fn(u32, G::Level) -> ToGuest<G>,
) -> Result<Bytes, TooLarge> {
    check_size("the level", pack(&*level.level).len(), MAX_LEVEL_BYTES)?;
    Ok(pack(&message(level.number, G::Level::clone(&level.level))))
}

/// The levels that one guest has, and those that it needs.
pub(crate) struct GuestLevels<Level> {
    /// The floor that was needed last comes last.
    floors: Vec<Needed>,
    sent: BTreeMap<u32, Sent<Level>>,
    /// The player's floor and teleport count, when last looked at.
    whereabouts: (Floor, u8),
    list: LevelList,
    /// To tell the guest.
    pub news: Vec<LevelNews<Level>>,
    /// Whether [`held`](Self::held) is different, since this was last cleared.
    pub has_changed: bool,
}

pub(crate) enum LevelNews<Level> {
    Send(Numbered<Level>),
    Forget(u32),
}

struct Needed {
    floor: Floor,
    /// The level that snapshots list for it.
    listed: Option<u32>,
    /// When that was found to have been replaced.
    stale_since: Option<Tick>,
}

struct Sent<Level> {
    level: Numbered<Level>,
    progress: Progress,
    last_needed: Tick,
}

#[derive(PartialEq)]
enum Progress {
    OnItsWay,
    Arrived,
    TooLarge,
}

impl<Level> GuestLevels<Level> {
    /// For a player who is sent `level` before its welcome.
    pub fn new<Look>(player: &Entity<Look>, level: Numbered<Level>, tick: Tick) -> Self {
        let needed = Needed {
            floor: player.floor,
            listed: Some(level.number),
            stale_since: None,
        };
        let sent = Sent {
            level,
            progress: Progress::Arrived,
            last_needed: tick,
        };
        Self {
            floors: vec![needed],
            sent: [(sent.level.number, sent)].into(),
            whereabouts: (player.floor, player.teleports),
            list: LevelList::Original,
            news: Vec::new(),
            has_changed: true,
        }
    }

    /// The level for a step on `floor` whose picture has `list`. With none, the player waits.
    pub fn for_step<G: Game<Level = Level>>(
        &self,
        world: &World<G>,
        list: &LevelList,
        floor: Floor,
    ) -> Option<&Arc<Level>> {
        // A picture from before there were levels can't speak for a floor that has its own.
        if *list == LevelList::Original && world.numbered_level(floor).floor != Floor::FIRST {
            return None;
        }
        Some(&self.sent.get(&list.number(floor)?)?.level.level)
    }

    /// The numbers of the levels that the guest has.
    pub fn held(&self) -> Vec<u32> {
        let arrived = self
            .sent
            .values()
            .filter(|sent| sent.progress == Progress::Arrived);
        arrived.map(|sent| sent.level.number).collect()
    }

    /// The guest should be ready for this floor.
    pub fn need(&mut self, floor: Floor) {
        let needed = match self.floors.iter().position(|needed| needed.floor == floor) {
            Some(index) => self.floors.remove(index),
            None => Needed {
                floor,
                listed: None,
                stale_since: None,
            },
        };
        self.floors.push(needed);
    }

    /// The guest says that it has a level.
    pub fn handle_arrived(&mut self, number: u32) -> Result<(), Malformed> {
        match self.sent.get_mut(&number) {
            Some(sent) if sent.progress == Progress::OnItsWay => sent.progress = Progress::Arrived,
            _ => {
                return Err(Malformed(
                    "an acknowledgement of a level that wasn't on its way",
                ));
            }
        }
        self.has_changed = true;
        Ok(())
    }

    /// A level couldn't be sent.
    pub fn handle_too_large(&mut self, number: u32) {
        if let Some(sent) = self.sent.get_mut(&number) {
            sent.progress = Progress::TooLarge;
        }
    }

    /// Withdraws the levels that have been replaced, except from under a player who stays put.
    /// One that has been moved would walk among the old walls from its new place.
    pub fn withdraw_replaced<G: Game<Level = Level>>(
        &mut self,
        world: &World<G>,
        player: &Entity<G::Look>,
    ) {
        let whereabouts = (player.floor, player.teleports);
        let has_stayed = whereabouts == self.whereabouts;
        self.whereabouts = whereabouts;
        let mut underfoot = None;
        let mut withdrawn = Vec::new();
        for needed in &mut self.floors {
            let Some(listed) = needed.listed else {
                continue;
            };
            if listed == world.numbered_level(needed.floor).number {
                continue;
            }
            if needed.floor == player.floor && has_stayed {
                needed.stale_since.get_or_insert(world.tick());
                underfoot = Some(listed);
            } else {
                needed.listed = None;
                withdrawn.push(listed);
            }
        }
        for number in withdrawn {
            let is_replaced = self
                .sent
                .get(&number)
                .is_some_and(|sent| world.numbered_level(sent.level.floor).number != number);
            if is_replaced && underfoot != Some(number) {
                self.forget(number);
            }
        }
    }

    /// Sends what is needed, forgets what isn't, and gives the list for this tick's snapshot.
    pub fn update<G: Game<Level = Level>>(
        &mut self,
        world: &World<G>,
        player: &Entity<G::Look>,
    ) -> LevelList {
        let tick = world.tick();
        self.need(player.floor);
        self.floors
            .drain(..self.floors.len().saturating_sub(LevelList::MAX_FLOORS));
        self.withdraw_replaced(world, player);

        for index in (0..self.floors.len()).rev() {
            let level = world.numbered_level(self.floors[index].floor);
            let is_urgent = self.floors[index].floor == player.floor;
            let has_arrived = self.send(level, is_urgent, tick);
            let needed = &mut self.floors[index];
            if has_arrived {
                (needed.listed, needed.stale_since) = (Some(level.number), None);
            } else if let Some(listed) = needed.listed
                && let Some((&later, _)) = self.sent.range(listed + 1..).rfind(|(_, sent)| {
                    sent.progress == Progress::Arrived && sent.level.floor == level.floor
                })
            {
                // Levels are changing faster than they arrive, and this one is progress.
                (needed.listed, needed.stale_since) = (Some(later), None);
            } else if needed
                .stale_since
                .is_some_and(|since| tick.since(since) > GRACE_TICKS)
            {
                needed.listed = None;
            }
            if let Some(sent) = needed.listed.and_then(|number| self.sent.get_mut(&number)) {
                sent.last_needed = tick;
            }
        }
        let is_spent = |sent: &&Sent<Level>| {
            sent.progress != Progress::OnItsWay && tick.since(sent.last_needed) > KEPT_TICKS
        };
        if let Some(spent) = self.sent.values().find(is_spent) {
            self.forget(spent.level.number);
        }

        if world.has_set_levels() {
            let listed = self
                .floors
                .iter()
                .filter_map(|needed| Some((needed.floor, needed.listed?)));
            let mut listed = Vec::from_iter(listed);
            listed.sort();
            if !matches!(&self.list, LevelList::Listed(old) if **old == *listed) {
                self.list = LevelList::Listed(listed.into());
            }
        }
        self.list.clone()
    }

    /// Sees that a level gets to the guest, and says whether it has.
    fn send(&mut self, level: &Numbered<Level>, is_urgent: bool, tick: Tick) -> bool {
        if let Some(sent) = self.sent.get_mut(&level.number) {
            sent.last_needed = tick;
            return sent.progress == Progress::Arrived;
        }
        // One at a time, so that the floor that is suddenly needed waits behind no more than one.
        let on_their_way = self
            .sent
            .values()
            .filter(|sent| sent.progress == Progress::OnItsWay);
        let most_at_once = if is_urgent { 2 } else { 1 };
        if on_their_way.count() < most_at_once && self.sent.len() < MAX_HELD_LEVELS {
            let sent = Sent {
                level: level.clone(),
                progress: Progress::OnItsWay,
                last_needed: tick,
            };
            self.sent.insert(level.number, sent);
            self.news.push(LevelNews::Send(level.clone()));
        }
        false
    }

    fn forget(&mut self, number: u32) {
        self.sent.remove(&number);
        self.news.push(LevelNews::Forget(number));
        self.has_changed = true;
    }
}
