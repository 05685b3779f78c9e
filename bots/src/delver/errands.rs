//! What a bot does about the party's task.

use backswing_arena::dungeon::{PLATE_REACH, Quest, TILE, Task, Thing};
use backswing_arena::{Look, Pose, px};
use backswing_shared::{Id, Pos};

use super::situation::{NEAR, Situation};

/// It keeps this near to a person.
const HEEL: i32 = px(130);
/// A player this near to the place for shooting a crystal has taken it.
const STAND_REACH: i32 = 3 * TILE;

/// What a bot means to do about a place.
#[derive(Clone, Copy)]
pub(super) enum Errand {
    /// Get within so many units of it.
    Reach(Pos, i32),
    /// Likewise, and stay there come what may.
    Hold(Pos, i32),
    Use(Pos),
    Bomb(Pos),
    /// Stand at the first place, and shoot at the second.
    Shoot(Pos, Pos),
}

impl Errand {
    fn stand_on(plate: Pos) -> Self {
        Self::Hold(plate, PLATE_REACH / 3)
    }
}

impl Situation<'_> {
    pub fn errand(&self, depth: u8) -> Errand {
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
                    help.unwrap_or_else(|| self.follow(person.pos))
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

    /// At a ferry it keeps close, whatever else there is to do, or it would be left on the bank.
    fn follow(&self, person: Pos) -> Errand {
        let is_lane = |right| self.map.under(person + Pos::new(right, 0)).letter == b'~';
        if [-TILE, 0, TILE].into_iter().any(is_lane) {
            Errand::Hold(person, 5 * TILE / 6)
        } else {
            Errand::Reach(person, HEEL)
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
                    [last] if is_begun => Some(Errand::stand_on(last)),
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
                        .map(Errand::stand_on)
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
            mark.distance(self.me) > NEAR && is_loose(&mark) && !self.is_through(mark);
        match (marked, free) {
            (Some(loose), _) => Errand::Use(loose),
            _ if is_out_of_sight => Errand::Reach(mark, 0),
            (_, Some(plate)) => Errand::stand_on(plate),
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
            let is_persons = self.person.is_some_and(|person| {
                person.pos.distance(Pos::new(person.pos.x, stand.y)) < STAND_REACH
            });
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
}
