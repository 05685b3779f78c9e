//! Each pattern, made of the moves in [`moves`](crate::moves).

use backswing_arena::{
    Angle, Arena, Attack, Dice, Input, REVIVE_RANGE, SWING_REACH, Status, Walk, px,
};
use backswing_guest::{Frame, GuestEvent, Pilot};
use backswing_shared::Pos;
use rand::{RngExt, SeedableRng};

use crate::Pattern;
use crate::delver::Delver;
use crate::moves::{
    downed_friend, give_way, grazing_aim, head_for, nearest_target, sidestep, would_hit,
};
use crate::script::Playback;

/// A strafing bot turns round this far from a wall.
const TURNING_ROOM: i32 = px(80);
/// An edge bot's attacks land or miss by up to this.
const GRAZE: i32 = px(3);
/// A fighter goes after anything this close with its sword, and shoots at the rest.
const CHARGE_RANGE: i32 = px(190);
/// How near to its start a dodger and a fighter must be to count as home.
const DODGER_HOME: i32 = px(3);
const FIGHTER_HOME: i32 = px(24);
/// A fighter takes one chance in so many to swing, to shoot, and to roll as it dodges.
const SWING_ODDS: u32 = 6;
const SHOT_ODDS: u32 = 24;
const ROLL_ODDS: u32 = 8;
/// A fighter's shots stray by up to this many steps of an angle, about 3°.
const SHAKE: i32 = 9;

/// Plays one pattern.
pub struct Bot {
    pattern: Pattern,
    dice: Dice,
    playback: Playback,
    delver: Delver,
    home: Option<Pos>,
    /// 1 or -1: which way a strafing bot is running.
    run: i32,
    aim: Angle,
}

impl Bot {
    /// The same pattern and seed make the same choices, given the same pictures.
    pub fn new(pattern: impl Into<Pattern>, seed: u64) -> Self {
        let (dice, playback) = (Dice::seed_from_u64(seed), Playback::default());
        Self {
            pattern: pattern.into(),
            dice,
            playback,
            delver: Delver::default(),
            home: None,
            run: 1,
            aim: Angle::RIGHT,
        }
    }

    fn rest(&self) -> Input {
        Input {
            aim: self.aim,
            ..Input::default()
        }
    }

    fn strafe(&mut self, frame: &Frame<Arena>) -> Input {
        let ahead = frame.player.pos + Pos::new(self.run * TURNING_ROOM, 0);
        if !frame.level.scene.bounds().contains(ahead)
            || frame.level.stop(frame.player.pos, ahead).is_some()
        {
            self.run = -self.run;
        }
        let walk = Walk::new(self.run, 0);
        Input {
            walk,
            aim: walk.angle().unwrap_or_default(),
            ..Input::default()
        }
    }

    fn dodge(&mut self, frame: &Frame<Arena>) -> Input {
        let home = *self.home.get_or_insert(frame.player.pos);
        let going_home = head_for(frame, home, DODGER_HOME);
        Input {
            walk: sidestep(frame, going_home).unwrap_or(going_home),
            ..self.rest()
        }
    }

    /// Goes to where `attack` can reach the nearest target, and makes it.
    fn hunt(&mut self, frame: &Frame<Arena>, attack: Attack) -> Input {
        let Some(target) = nearest_target(frame) else {
            return self.rest();
        };
        let aim = Angle::of(target.pos - frame.player.pos);
        if would_hit(frame, attack, aim) {
            let ready = frame.player.can_attack();
            return Input {
                aim,
                swing: ready && attack == Attack::Swing,
                shoot: ready && attack == Attack::Shot,
                ..self.rest()
            };
        }
        Input {
            walk: head_for(frame, target.pos, SWING_REACH / 2),
            aim,
            ..self.rest()
        }
    }

    fn edge(&mut self, frame: &Frame<Arena>) -> Input {
        let Some(target) = nearest_target(frame) else {
            return self.rest();
        };
        let in_reach = frame.player.pos.distance(target.pos) < SWING_REACH;
        if !frame.player.can_attack() {
            return Input {
                walk: head_for(frame, target.pos, SWING_REACH * 3 / 4),
                ..self.rest()
            };
        }
        let attack = if in_reach && self.dice.random() {
            Attack::Swing
        } else {
            Attack::Shot
        };
        let aim = grazing_aim(
            frame,
            attack,
            &target,
            self.dice.random_range(-GRAZE..=GRAZE),
            self.dice.random(),
        );
        Input {
            aim,
            swing: attack == Attack::Swing,
            shoot: attack == Attack::Shot,
            ..self.rest()
        }
    }

    fn fight(&mut self, frame: &Frame<Arena>) -> Input {
        let home = *self.home.get_or_insert(frame.player.pos);
        let mut input = match nearest_target(frame) {
            Some(target) if frame.player.pos.distance(target.pos) < CHARGE_RANGE => {
                self.hunt(frame, Attack::Swing)
            }
            Some(_) => self.hunt(frame, Attack::Shot),
            None => Input {
                walk: head_for(frame, home, FIGHTER_HOME),
                ..self.rest()
            },
        };
        // It hesitates and its hand shakes, which leaves something for people to do.
        input.swing &= self.dice.random_ratio(1, SWING_ODDS);
        input.shoot &= self.dice.random_ratio(1, SHOT_ODDS);
        if input.shoot {
            input.aim = input.aim + Angle::new(self.dice.random_range(-SHAKE..=SHAKE));
        }
        input.walk = give_way(frame).unwrap_or(input.walk);
        if let Some(friend) = downed_friend(frame) {
            input.walk = head_for(frame, friend, REVIVE_RANGE / 2);
        }
        if let Some(walk) = sidestep(frame, input.walk) {
            (input.walk, input.roll) = (walk, self.dice.random_ratio(1, ROLL_ODDS));
        }
        input
    }
}

impl Pilot<Arena> for Bot {
    fn steer(&mut self, frame: &Frame<Arena>) -> Input {
        let input = match &self.pattern {
            Pattern::Script(script) => self.playback.input(script, frame),
            _ if frame.player.is_down() => self.rest(),
            Pattern::Idle => self.rest(),
            Pattern::Strafe => self.strafe(frame),
            Pattern::Dodge => self.dodge(frame),
            Pattern::Attack => self.hunt(frame, Attack::Swing),
            Pattern::Snipe => self.hunt(frame, Attack::Shot),
            Pattern::Edge => self.edge(frame),
            Pattern::Fighter if frame.player.pack().is_some() => {
                let rest = self.rest();
                self.delver.steer(frame, &mut self.dice, rest)
            }
            Pattern::Fighter => self.fight(frame),
        };
        self.aim = input.aim;
        input
    }

    fn notice(&mut self, event: GuestEvent<Status>) {
        if let GuestEvent::Message(status) = event {
            self.delver.quest = status.quest();
        }
    }
}
