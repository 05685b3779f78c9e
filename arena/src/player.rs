//! A player, and the one function that moves it on both ends.

use backswing_shared::{Entity, Floor, HostTime, Id, Pos, Span};
use serde::{Deserialize, Serialize};

use crate::dungeon::Pack;
use crate::dungeon::weapons::parabola;
use crate::level::px;
use crate::{Angle, Input, Level, Look, Pose, Scene, Walk};

/// A player's radius, in units.
pub const PLAYER_RADIUS: i32 = px(14);
/// Health at the start.
pub(crate) const MAX_HEALTH: u8 = 6;

/// 240 px/s, in units a step.
pub const WALK_SPEED: i32 = px(4);
pub(crate) const ROLL_SPEED: i32 = 2 * WALK_SPEED;
pub(crate) const KNOCKBACK_SPEED: i32 = px(6);

const ROLL_STEPS: u8 = 12;
/// In the dungeon, a roll is a leap this high.
const LEAP_HEIGHT: i32 = px(22);
const KNOCKBACK_STEPS: u8 = 8;

/// After a hit, bullets do a player no harm for this long. It is counted in the moments that are
/// judged: counted in the player's steps, it would never run out for one who sent none.
const GRACE: Span = Span::ticks(45);

/// Steps from one roll to the next.
pub const ROLL_COOLDOWN: u8 = 48;
/// Steps from one attack to the next.
pub const ATTACK_COOLDOWN: u8 = 18;
/// How many of those steps show the attack's pose.
const ATTACK_POSE_STEPS: u8 = 9;

/// Others see its aim in only this many directions, so that its look changes seldom.
const FACINGS: i32 = 16;

/// All that a guest predicts about itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Player {
    /// Where it is.
    pub pos: Pos,
    /// Where it aims.
    pub aim: Angle,
    /// It is down at zero.
    pub health: u8,
    /// Steps until it can attack again.
    pub attack_wait: u8,
    /// Steps until it can roll again.
    pub roll_wait: u8,
    gear: Gear,
    motion: Motion,
    /// The moment at which it went down. That may be in the past of the host that decided it.
    pub(crate) down_since: Option<HostTime>,
    /// The bullet that last hurt it, and when, for as long as that protects it.
    pub(crate) last_wound: Option<(Id, HostTime)>,
    pub(crate) seat: u8,
    teleports: u8,
}

/// The two attacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Attack {
    /// A short arc.
    Swing,
    /// An instant ray.
    Shot,
}

/// The weapon that a player last used, or all that it has in the dungeon. They share one tag on the
/// wire, so that the other scenes pay nothing for the pack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Gear {
    Sword,
    Crossbow,
    Pack(Box<Pack>),
}

/// What is moving a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Motion {
    Standing,
    Walking,
    Rolling {
        heading: Angle,
        steps_left: u8,
    },
    Knocked {
        heading: Option<Angle>,
        steps_left: u8,
    },
}

impl Player {
    /// A player in full health.
    pub fn new(pos: Pos, seat: u8) -> Self {
        Self {
            pos,
            aim: Angle::RIGHT,
            health: MAX_HEALTH,
            attack_wait: 0,
            roll_wait: 0,
            gear: Gear::Sword,
            motion: Motion::Standing,
            down_since: None,
            last_wound: None,
            seat,
            teleports: 0,
        }
    }

    /// Moves on by one step.
    pub fn step(&mut self, level: &Level, input: &Input) {
        let way = self.next_way(level.scene, input);
        self.pos = level.slide(self.pos, way, PLAYER_RADIUS);
        // Even when down: its guest may not have known yet, and the judge decides whether it counts.
        self.start_attack(input);
    }

    /// Begins a step, and gives how far it would go if nothing stopped it.
    pub(crate) fn next_way(&mut self, scene: Scene, input: &Input) -> Pos {
        self.aim = input.aim;
        self.attack_wait = self.attack_wait.saturating_sub(1);
        self.roll_wait = self.roll_wait.saturating_sub(1);
        self.motion = self.motion.aged();

        let mut walk = input.walk;
        if scene == Scene::Dodge {
            walk = Walk::new(0, walk.signs().1);
        }
        if self.is_down() {
            self.motion = Motion::Standing;
        } else if self.motion == Motion::Standing {
            if input.roll && self.roll_wait == 0 && scene != Scene::Dodge {
                self.roll_wait = ROLL_COOLDOWN;
                self.motion = Motion::Rolling {
                    heading: walk.angle().unwrap_or(self.aim),
                    steps_left: ROLL_STEPS,
                };
            } else if walk != Walk::STILL {
                self.motion = Motion::Walking;
            }
        }
        match self.motion {
            Motion::Rolling { heading, .. } => heading.way(ROLL_SPEED),
            Motion::Knocked {
                heading: Some(heading),
                ..
            } => heading.way(KNOCKBACK_SPEED),
            Motion::Standing => Pos::ZERO,
            _ => walk
                .angle()
                .map_or(Pos::ZERO, |heading| heading.way(WALK_SPEED)),
        }
    }

    pub(crate) fn start_attack(&mut self, input: &Input) {
        if (input.swing || input.shoot) && self.attack_wait == 0 {
            self.attack_wait = ATTACK_COOLDOWN;
            match &mut self.gear {
                Gear::Pack(pack) => pack.has_shot = !input.swing,
                gear if input.swing => *gear = Gear::Sword,
                gear => *gear = Gear::Crossbow,
            }
        }
    }

    fn last_attack(&self) -> Attack {
        match &self.gear {
            Gear::Crossbow => Attack::Shot,
            Gear::Pack(pack) if pack.has_shot => Attack::Shot,
            Gear::Sword | Gear::Pack(_) => Attack::Swing,
        }
    }

    /// What it has in the dungeon.
    pub fn pack(&self) -> Option<&Pack> {
        match &self.gear {
            Gear::Pack(pack) => Some(pack),
            _ => None,
        }
    }

    pub(crate) fn pack_mut(&mut self) -> Option<&mut Pack> {
        match &mut self.gear {
            Gear::Pack(pack) => Some(pack),
            _ => None,
        }
    }

    pub(crate) fn with_pack(self, pack: Pack) -> Self {
        Self {
            gear: Gear::Pack(Box::new(pack)),
            ..self
        }
    }

    /// Whether its hands are full.
    pub fn has_crate(&self) -> bool {
        self.pack().is_some_and(|pack| pack.has_crate)
    }

    pub(crate) fn floor(&self) -> Floor {
        self.pack().map_or(Floor::FIRST, |pack| pack.floor)
    }

    /// How far off the floor it is.
    pub(crate) fn height(&self) -> i32 {
        match (&self.gear, self.motion) {
            (Gear::Pack(_), Motion::Rolling { steps_left, .. }) => parabola(
                steps_left.min(ROLL_STEPS).into(),
                i32::from(ROLL_STEPS) + 1,
                LEAP_HEIGHT,
            ),
            _ => 0,
        }
    }

    /// The attack that the last step made, if it made one.
    pub fn attack(&self) -> Option<Attack> {
        (self.attack_wait == ATTACK_COOLDOWN).then(|| self.last_attack())
    }

    /// Whether an attack in the next step would be made.
    pub fn can_attack(&self) -> bool {
        self.attack_wait <= 1 && !self.is_down()
    }

    /// Whether a roll in the next step would be made.
    pub fn can_roll(&self) -> bool {
        self.roll_wait <= 1 && self.motion.aged() == Motion::Standing && !self.is_down()
    }

    /// Whether it is waiting to be revived.
    pub fn is_down(&self) -> bool {
        self.health == 0
    }

    pub(crate) fn was_down_at(&self, moment: HostTime) -> bool {
        self.down_since.is_some_and(|since| moment > since)
    }

    pub(crate) fn show(&self, id: Id) -> Entity<Look> {
        let attacking = self.attack_wait > ATTACK_COOLDOWN - ATTACK_POSE_STEPS;
        let pose = match self.motion {
            _ if self.is_down() => Pose::Down,
            Motion::Rolling { .. } => Pose::Rolling,
            Motion::Knocked { .. } => Pose::Hurt,
            _ if attacking && self.last_attack() == Attack::Swing => Pose::Swinging,
            _ if attacking => Pose::Shooting,
            Motion::Walking => Pose::Walking,
            Motion::Standing => Pose::Standing,
        };
        let look = Look::Player {
            tint: self.seat,
            facing: self.aim.rounded(FACINGS),
            pose,
            health: self.health,
        };
        let ride = self.pack().and_then(|pack| pack.ride);
        Entity::new(id, self.pos, look)
            .with_teleports(self.teleports)
            .on_floor(self.floor())
            .with_height(self.height())
            .riding(ride.map(|ride| ride.with_height(self.height())))
    }

    /// Takes a hit that happened at `moment`, and is knocked along `heading` if there is one.
    pub(crate) fn hurt(&mut self, damage: u8, heading: Option<Angle>, moment: HostTime) {
        self.health = self.health.saturating_sub(damage);
        self.motion = Motion::Knocked {
            heading,
            steps_left: KNOCKBACK_STEPS + 1,
        };
        self.down_since = self.is_down().then_some(moment);
    }

    /// Takes a bullet at `moment`, unless it is down or has only just taken one.
    pub(crate) fn wound(
        &mut self,
        bullet: Id,
        damage: u8,
        heading: Option<Angle>,
        moment: HostTime,
    ) {
        self.forget_wound(moment);
        if !self.is_down() && self.last_wound.is_none() {
            self.last_wound = Some((bullet, moment));
            self.hurt(damage, heading, moment);
        }
    }

    /// Ends the grace after a wound, if it is over by `moment`.
    pub(crate) fn forget_wound(&mut self, moment: HostTime) {
        self.last_wound
            .take_if(|&mut (_, when)| moment - when >= GRACE);
    }

    /// Gains health, which also gets it up.
    pub(crate) fn heal(&mut self, health: u8) {
        self.health = self.health.saturating_add(health).min(MAX_HEALTH);
        self.down_since = None;
    }

    /// Goes to the start of another seat, in the health that it has.
    pub(crate) fn move_to_seat(&mut self, scene: Scene, seat: u8) {
        self.seat = seat;
        self.teleport(scene.spawn(seat));
    }

    pub(crate) fn teleport(&mut self, pos: Pos) {
        self.pos = pos;
        self.teleports = self.teleports.wrapping_add(1);
    }

    /// Starts afresh at its place in `scene`.
    pub(crate) fn respawn(&mut self, scene: Scene) {
        self.restart_as(Self::new(scene.spawn(self.seat), self.seat));
    }

    pub(crate) fn restart_as(&mut self, fresh: Self) {
        *self = Self {
            teleports: self.teleports.wrapping_add(1),
            ..fresh
        };
    }
}

impl Motion {
    /// What is left of it one step later.
    fn aged(self) -> Self {
        match self {
            Self::Rolling {
                heading,
                steps_left: left @ 2..,
            } => Self::Rolling {
                heading,
                steps_left: left - 1,
            },
            Self::Knocked {
                heading,
                steps_left: left @ 2..,
            } => Self::Knocked {
                heading,
                steps_left: left - 1,
            },
            _ => Self::Standing,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn play(player: &mut Player, scene: Scene, input: Input, steps: usize) -> usize {
        let level = Level::new(scene, 0);
        (0..steps)
            .filter(|_| (player.step(&level, &input), player.attack()).1.is_some())
            .count()
    }

    fn moved(scene: Scene, input: Input, steps: usize) -> Pos {
        let mut player = Player::new(Pos::px(400, 360), 0);
        play(&mut player, scene, input, steps);
        player.pos - Pos::px(400, 360)
    }

    #[test]
    fn a_second_of_walking_is_240_px_and_the_dodge_allows_only_up_and_down() {
        assert_eq!(
            moved(
                Scene::Post,
                Input {
                    walk: Walk::new(1, 0),
                    ..Input::default()
                },
                60
            ),
            Pos::px(240, 0)
        );
        assert_eq!(
            moved(
                Scene::Dodge,
                Input {
                    walk: Walk::new(1, -1),
                    ..Input::default()
                },
                60
            ),
            Pos::px(0, -240)
        );
    }

    #[test]
    fn holding_a_key_repeats_at_the_cooldown() {
        let roll = Input {
            roll: true,
            ..Input::default()
        };
        assert_eq!(
            [48, 49].map(|steps| moved(Scene::Post, roll, steps)),
            [Pos::px(96, 0), Pos::px(104, 0)]
        );
        let swing = Input {
            swing: true,
            ..Input::default()
        };
        assert_eq!(
            play(
                &mut Player::new(Pos::px(400, 360), 0),
                Scene::Post,
                swing,
                37
            ),
            3
        );
    }

    #[test]
    fn knockback_overrides_walking_and_a_downed_player_stays_put() {
        let left = Input {
            walk: Walk::new(-1, 0),
            ..Input::default()
        };
        let mut player = Player::new(Pos::px(400, 360), 0);
        player.hurt(1, Some(Angle::RIGHT), HostTime::START);
        play(&mut player, Scene::Post, left, 9);
        assert_eq!(player.pos, Pos::px(444, 360));
        player.hurt(MAX_HEALTH, Some(Angle::RIGHT), HostTime::START);
        play(&mut player, Scene::Post, left, 9);
        assert_eq!(player.pos, Pos::px(444, 360));
    }
}
