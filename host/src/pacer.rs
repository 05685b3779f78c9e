//! Pacing: a playout buffer, on the host, for the position that others see.
//!
//! Steps are applied as they arrive: two in one tick, none in the next, five after a late
//! packet. That suits the player, but anyone watching would see it stutter. So the host queues
//! the position after each step, and shows them at one a tick, just late enough not to run dry.

use std::collections::VecDeque;

use backswing_shared::internal::interpolation::Transform;
use backswing_shared::internal::rules::owned_entities;
use backswing_shared::{Entity, Game, Id, Tick};

/// The most ticks that a prompt step is held back. Anything later than this is a stall, which
/// isn't worth delaying every other step for.
const MAX_DEPTH: i64 = 5;

/// How long a late step is remembered.
const LATE_MEMORY_TICKS: u32 = 8 * 60;
/// How long a prompt one is. Short, so that a guest that has paused is soon paced again.
const PROMPT_MEMORY_TICKS: u32 = 60;

/// One step, in the fractions that the cursor counts.
const STEP: i64 = 64;
/// How much faster or slower than true the shown movement may be, to reach its depth.
const SLEW: i64 = STEP / 8;
/// The same, while it is further behind than any depth, as after a stall.
const CATCH_UP: i64 = STEP / 2;

/// A player and its own things, after one step.
#[derive(Clone)]
pub(crate) struct Pose<Look> {
    player: Entity<Look>,
    owned: Vec<Entity<Look>>,
}

impl<Look> Pose<Look> {
    pub fn of<G: Game<Look = Look>>(id: Id, player: &G::Player) -> Self {
        let mut shown = G::show(id, player);
        shown.id = id;
        shown.owner = None;
        Self {
            owned: owned_entities::<G>(id, shown.floor, player),
            player: shown,
        }
    }

    pub fn into_entities(self) -> impl Iterator<Item = Entity<Look>> {
        std::iter::once(self.player).chain(self.owned)
    }

    /// Moves everything `part` of a [`STEP`] towards where it is `next`.
    fn move_toward(&mut self, next: &Self, part: i64) {
        move_toward(&mut self.player, &next.player, part);
        for thing in &mut self.owned {
            if let Some(next) = next.owned.iter().find(|next| next.id == thing.id) {
                move_toward(thing, next, part);
            }
        }
    }
}

fn move_toward<Look>(entity: &mut Entity<Look>, next: &Entity<Look>, part: i64) {
    let way = Transform::between(entity, next);
    way.scaled(part, STEP).shift(entity);
}

pub(crate) struct Pacer<Look> {
    /// The player after each step, from the one being shown to the newest. Never empty.
    queue: VecDeque<Pose<Look>>,
    /// How many steps have been applied, which is the newest one's number.
    newest: i64,
    /// The step being shown, in fractions.
    cursor: i64,
    /// The step whose arrows and bombs are being shown, while that is a later one.
    owned_step: i64,
    /// Only the latest of each kind, so there are few.
    arrivals: VecDeque<Arrival>,
}

/// The steps of one tick. A step's lateness is that tick's number less its own.
struct Arrival {
    tick: Tick,
    most_late: i64,
    least_late: i64,
}

impl<Look: Clone> Pacer<Look> {
    pub fn new(player: Pose<Look>) -> Self {
        Self {
            queue: [player].into(),
            newest: 0,
            cursor: 0,
            owned_step: 0,
            arrivals: VecDeque::new(),
        }
    }

    /// Takes the player as it is after one more step.
    pub fn push(&mut self, tick: Tick, player: Pose<Look>) {
        self.queue.push_back(player);
        self.newest += 1;
        let late = i64::from(tick.0) - self.newest;
        match self.arrivals.back_mut() {
            Some(arrival) if arrival.tick == tick => arrival.least_late = late,
            _ => self.arrivals.push_back(Arrival {
                tick,
                most_late: late,
                least_late: late,
            }),
        }
    }

    /// The steps so far didn't move the player's own things, because the host already had. Showing
    /// those steps in their turn would leave the things hanging.
    pub fn hurry_owned(&mut self) {
        self.owned_step = self.newest;
    }

    /// What others see in this tick. `truth` is the player now, with whatever the host did to it.
    pub fn show(&mut self, tick: Tick, truth: Pose<Look>) -> Pose<Look> {
        self.queue.pop_back();
        self.queue.push_back(truth);

        let behind = match self.lateness_to_allow(tick) {
            Some(late) => {
                let wanted_step = i64::from(tick.0) - late - 1;
                wanted_step * STEP - self.cursor
            }
            None => 0,
        };
        let fastest = if behind > MAX_DEPTH * STEP {
            CATCH_UP
        } else {
            SLEW
        };
        self.cursor = (self.cursor + STEP + behind.clamp(-SLEW, fastest)).min(self.newest * STEP);
        self.queue.drain(..self.queue.len() - 1 - self.withheld());

        let mut shown = self.queue[0].clone();
        let part = self.cursor % STEP;
        if let Some(next) = self.queue.get(1).filter(|_| part != 0) {
            shown.move_toward(next, part);
        }
        if self.owned_step * STEP > self.cursor {
            self.owned_step = self.newest.min(self.owned_step + 1);
            let ahead = (self.owned_step - self.cursor / STEP) as usize;
            shown.owned.clone_from(&self.queue[ahead].owned);
        }
        shown
    }

    /// How many applied steps have not been fully shown.
    pub fn withheld(&self) -> usize {
        (self.newest - self.cursor / STEP) as usize
    }

    /// The lateness of the latest recent step that wasn't in a stall.
    fn lateness_to_allow(&mut self, now: Tick) -> Option<i64> {
        let is_too_old = |arrival: &mut Arrival| now.since(arrival.tick) > LATE_MEMORY_TICKS;
        while self.arrivals.pop_front_if(is_too_old).is_some() {}
        if let Some(latest) = self.arrivals.pop_back() {
            self.arrivals.retain(|old| {
                (old.most_late, old.least_late) != (latest.most_late, latest.least_late)
            });
            self.arrivals.push_back(latest);
        }
        let recent = self
            .arrivals
            .iter()
            .rev()
            .take_while(|arrival| now.since(arrival.tick) <= PROMPT_MEMORY_TICKS);
        let promptest = recent.map(|arrival| arrival.least_late).min()?;
        let coverable = self
            .arrivals
            .iter()
            .map(|arrival| arrival.most_late)
            .filter(|&late| late <= promptest + MAX_DEPTH);
        coverable.chain([promptest]).max()
    }
}

#[cfg(test)]
mod tests {
    use backswing_shared::Pos;

    use super::*;

    /// How far the shown player moves in each tick, when it walks 64 units a step and
    /// `applied_by` says how many steps have come by a tick.
    fn strides(applied_by: impl Fn(u32) -> u32) -> Vec<i32> {
        let at = |step: u32| Pose {
            player: Entity::new(Id(1), Pos::new(step as i32 * 64, 0), ()),
            owned: Vec::new(),
        };
        let mut pacer = Pacer::new(at(0));
        let shown = (1..600).map(|tick| {
            (applied_by(tick - 1)..applied_by(tick))
                .for_each(|step| pacer.push(Tick(tick), at(step + 1)));
            pacer.show(Tick(tick), at(applied_by(tick))).player.pos.x
        });
        shown
            .collect::<Vec<_>>()
            .windows(2)
            .map(|two| two[1] - two[0])
            .collect()
    }

    #[test]
    fn bursts_come_out_even() {
        for burst in [1, 2, 5] {
            assert!(
                strides(|tick| tick / burst * burst)[60..]
                    .iter()
                    .all(|&stride| stride == 64),
                "{burst}"
            );
        }
    }

    #[test]
    fn a_stall_is_made_up_at_a_bounded_speed_and_leaves_no_delay() {
        let strides = strides(|tick| if (100..130).contains(&tick) { 99 } else { tick });
        assert_eq!(strides.iter().max(), Some(&96));
        assert_eq!(strides[..300].iter().sum::<i32>(), 300 * 64);
    }
}
