//! Replaying a visitor's moves, with their timing against the bolt that the screen shows.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use backswing_arena::{
    Arena, BulletKind, DODGE_LAUNCH_TICKS, DODGE_MUZZLE, DODGE_ROUND_TICKS, Input, Look,
};
use backswing_guest::{Frame, Pilot};
use backswing_shared::{HostTime, Span, Step, Tick};

use crate::moves::Moves;

/// The rounds that pass while the link settles: 8.4 s.
pub const WARM_UP_ROUNDS: u32 = 3;

/// Plays the moves from the step on which its own screen reaches the start of the round, as
/// a person would who reacts to what they see.
pub struct Dodger {
    moves: Moves,
    /// For the first bolt, how many frames point to each tick as its launch. Guessed frames differ.
    launches: BTreeMap<Tick, u32>,
    cue: Rc<Cell<Option<Cue>>>,
}

/// The first step of the moves.
#[derive(Clone, Copy)]
pub struct Cue {
    pub round_starts: HostTime,
    pub step: Step,
}

impl Pilot<Arena> for Dodger {
    fn steer(&mut self, frame: &Frame<Arena>) -> Input {
        if let Some(round_starts) = self.round_start(frame)
            && self.cue.get().is_none()
            && frame.view.time() >= round_starts
        {
            self.cue.set(Some(Cue {
                round_starts,
                step: frame.step,
            }));
        }
        let walk = self
            .cue
            .get()
            .map(|cue| self.moves.walk(frame.step.since(cue.step) as usize));
        Input {
            walk: walk.unwrap_or_default(),
            ..Input::default()
        }
    }
}

impl Dodger {
    /// It sets `cue` when it starts the moves.
    pub fn new(moves: Moves, cue: Rc<Cell<Option<Cue>>>) -> Self {
        Self {
            moves,
            launches: BTreeMap::new(),
            cue,
        }
    }

    /// Rounds count from a moment that only the host knows, but a bolt's place tells its age.
    fn round_start(&mut self, frame: &Frame<Arena>) -> Option<HostTime> {
        if let Some(bolt) = frame.view.entities_where(Look::is_bullet).next() {
            let flown = Span::TICK * i64::from(DODGE_MUZZLE.x - bolt.pos.x)
                / BulletKind::Bolt.speed().into();
            let launch = Tick::at(frame.view.time() - flown + Span::TICK / 2);
            if self
                .launches
                .keys()
                .next()
                .is_none_or(|&first| launch.since(first) < DODGE_ROUND_TICKS / 2)
            {
                *self.launches.entry(launch).or_default() += 1;
            }
        }
        let (launch, _) = self.launches.iter().max_by_key(|&(_, frames)| frames)?;
        Some(
            launch
                .plus(WARM_UP_ROUNDS * DODGE_ROUND_TICKS - DODGE_LAUNCH_TICKS)
                .time(),
        )
    }
}
