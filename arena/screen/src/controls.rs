//! From keys and the mouse to one input for each step.
//!
//! A window hears of presses whenever it gets to them, and steps keep a time of their own.
//! So a press is counted when it is heard, and spent by the first step that can act on it:
//! no tap is too short to count, and none counts twice.

use std::collections::HashSet;

use backswing_arena::draw::Camera;
use backswing_arena::{ATTACK_COOLDOWN, Angle, Arena, Deed, Input, Player, Walk};
use backswing_guest::Frame;
use backswing_shared::Pos;

/// A press that comes during a cooldown waits this many steps for its turn. That outlasts any
/// attack's cooldown, but not a roll's: a roll that came most of a second late would be a surprise.
const PATIENCE: u8 = ATTACK_COOLDOWN + 1;

/// So many taps of one direction can wait, which covers a window that is slow to hear of them.
const MOST_WALK_TAPS: u8 = 4;

/// What the person at the keyboard is asking for.
#[derive(Debug, Default)]
pub struct Controls {
    held: HashSet<Button>,
    /// For each action, the presses that no step has spent.
    taps: [Taps; Action::ALL.len()],
    /// Where on the screen the mouse points, while it is what aims.
    pointer: Option<Pos>,
    /// The world moves under a mouse that is held still.
    camera: Camera,
    aim: Angle,
}

/// A key, or a button of the mouse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Button {
    /// Named by its place on the keyboard, as in a browser's `KeyboardEvent.code`.
    Key(&'static str),
    /// It swings.
    LeftMouse,
    /// It throws a bomb.
    MiddleMouse,
    /// It shoots.
    RightMouse,
}

const ACTION_KEYS: [(&str, Action); 18] = [
    ("KeyA", Action::Left),
    ("ArrowLeft", Action::Left),
    ("KeyD", Action::Right),
    ("ArrowRight", Action::Right),
    ("KeyW", Action::Up),
    ("ArrowUp", Action::Up),
    ("KeyS", Action::Down),
    ("ArrowDown", Action::Down),
    ("KeyJ", Action::Swing),
    ("KeyZ", Action::Swing),
    ("KeyK", Action::Shoot),
    ("KeyX", Action::Shoot),
    ("Space", Action::Roll),
    ("KeyQ", Action::Bomb),
    ("KeyL", Action::Bomb),
    ("KeyC", Action::Bomb),
    ("KeyE", Action::Use),
    ("Enter", Action::Use),
];

impl Button {
    /// The key at that place, if it does anything.
    pub fn key(code: &str) -> Option<Self> {
        let actions = ACTION_KEYS.into_iter().map(|(key, _)| key);
        let mut keys = actions.chain(crate::game::keys());
        keys.find(|&key| key == code).map(Self::Key)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Action {
    Left,
    Right,
    Up,
    Down,
    Swing,
    Shoot,
    Roll,
    Bomb,
    Use,
}

#[derive(Clone, Copy, Debug, Default)]
struct Taps {
    count: u8,
    steps_left: u8,
}

impl Controls {
    /// Says whether it is a new press of an attack or of the use key, which is aimed at what is on the screen.
    pub fn press(&mut self, button: Button) -> bool {
        let Some(action) = Action::of(button) else {
            return false;
        };
        // A held key repeats, and a repeat is not a tap.
        let is_new = self.held.insert(button);
        if !is_new {
            return false;
        }
        let is_walk = matches!(
            action,
            Action::Left | Action::Right | Action::Up | Action::Down
        );
        let most = if is_walk { MOST_WALK_TAPS } else { 1 };
        let taps = &mut self.taps[action as usize];
        *taps = Taps {
            count: (taps.count + 1).min(most),
            steps_left: PATIENCE,
        };
        let is_attack = matches!(action, Action::Swing | Action::Shoot);
        if is_attack && matches!(button, Button::Key(_)) {
            self.pointer = None;
        }
        is_attack || action == Action::Use
    }

    /// The button is no longer held.
    pub fn release(&mut self, button: Button) {
        self.held.remove(&button);
    }

    /// For when the window loses focus, since it may never hear of the releases.
    pub fn release_all(&mut self) {
        self.held.clear();
    }

    /// The mouse aims from now on, until an attack is made with a key.
    pub fn point_at(&mut self, pos: Pos) {
        self.pointer = Some(pos);
    }

    /// Where the mouse points, while it is what aims.
    pub fn pointer(&self) -> Option<Pos> {
        self.pointer
    }

    /// The input for the step that acts on `frame`.
    pub fn steer(&mut self, frame: &Frame<Arena>) -> Input {
        self.camera = Camera::following(&frame.level, frame.player.pos);
        self.next_input(&frame.player)
    }

    fn next_input(&mut self, player: &Player) -> Input {
        let [left, right, up, down] = [Action::Left, Action::Right, Action::Up, Action::Down]
            .map(|way| i32::from(self.take(way, true)));
        let walk = Walk::new(right - left, down - up);
        self.aim = match self.pointer.map(|pointer| self.camera.to_world(pointer)) {
            Some(pointer) if pointer != player.pos => Angle::of(pointer - player.pos),
            _ => walk.angle().unwrap_or(self.aim),
        };
        if let Some(deed) = self.take_deed(player) {
            return Input {
                walk,
                aim: self.aim,
                ..Input::default()
            }
            .doing(deed);
        }
        let swing = self.take(Action::Swing, player.can_attack());
        let shoot = self.take(Action::Shoot, player.can_attack() && !swing);
        let roll = self.take(Action::Roll, player.can_roll());
        if player.is_down() {
            self.taps = Default::default();
            return Input {
                aim: self.aim,
                ..Input::default()
            };
        }
        Input {
            walk,
            aim: self.aim,
            swing,
            // In the dungeon, both together would throw a bomb.
            shoot: shoot && !(swing && player.pack().is_some()),
            roll,
        }
    }

    /// Deeds don't repeat while their key is held, or a crate would be set down as soon as lifted.
    fn take_deed(&mut self, player: &Player) -> Option<Deed> {
        let pack = player.pack().filter(|_| !player.is_down())?;
        if self.take_tap(Action::Use, pack.can_use()) {
            return Some(Deed::Use);
        }
        self.take_tap(Action::Bomb, pack.bomb_wait <= 1)
            .then_some(Deed::Bomb)
    }

    /// Whether this step asks for `action`.
    fn take(&mut self, action: Action, is_ready: bool) -> bool {
        self.take_tap(action, is_ready)
            || self
                .held
                .iter()
                .any(|&button| Action::of(button) == Some(action))
    }

    /// A tap is spent only on a step that can act on it.
    fn take_tap(&mut self, action: Action, is_ready: bool) -> bool {
        let taps = &mut self.taps[action as usize];
        let is_tapped = is_ready && taps.count > 0;
        taps.steps_left = taps.steps_left.saturating_sub(1);
        taps.count = if taps.steps_left == 0 {
            0
        } else {
            taps.count - u8::from(is_tapped)
        };
        is_tapped
    }
}

impl Action {
    const ALL: [Self; 9] = [
        Self::Left,
        Self::Right,
        Self::Up,
        Self::Down,
        Self::Swing,
        Self::Shoot,
        Self::Roll,
        Self::Bomb,
        Self::Use,
    ];

    fn of(button: Button) -> Option<Self> {
        match button {
            Button::Key(code) => ACTION_KEYS
                .into_iter()
                .find_map(|(key, action)| (key == code).then_some(action)),
            Button::LeftMouse => Some(Self::Swing),
            Button::MiddleMouse => Some(Self::Bomb),
            Button::RightMouse => Some(Self::Shoot),
        }
    }
}

#[cfg(test)]
mod tests {
    use backswing_arena::{Level, ROLL_COOLDOWN, Scene};
    use backswing_shared::{Game, Id, World};

    use super::*;

    const START: Pos = Pos::px(100, 360);
    const STEP_US: u64 = 16_667;

    fn key(code: &'static str) -> Button {
        Button::Key(code)
    }

    /// Counts the steps that `acted` after 200 taps of 2 ms, which a window hears of only once a frame.
    fn actions(
        code: &'static str,
        spacing_ms: u64,
        frame_rate: u64,
        acted: fn(&Player, &Player) -> bool,
    ) -> usize {
        let heard = |us: u64| us.next_multiple_of(1_000_000 / frame_rate);
        let taps = (0..200).map(|tap| tap * spacing_ms * 1000);
        let mut edges = taps
            .flat_map(|us| [(heard(us), true), (heard(us + 2000), false)])
            .peekable();
        let (level, mut player, mut controls) = (
            Level::new(Scene::Post, 0),
            Player::new(START, 0),
            Controls::default(),
        );
        let mut step = |now: u64| {
            while let Some((_, is_press)) = edges.next_if(|&(us, _)| us <= now) {
                if is_press {
                    controls.press(key(code));
                } else {
                    controls.release(key(code))
                }
            }
            let before = player.clone();
            player.step(&level, &controls.next_input(&before));
            acted(&before, &player)
        };
        (0..201 * spacing_ms * 1000 + 1_000_000)
            .step_by(STEP_US as usize)
            .filter(|&now| step(now))
            .count()
    }

    #[test]
    fn two_hundred_short_taps_are_two_hundred_actions_at_any_frame_rate() {
        for rate in [20, 60, 240] {
            assert_eq!(
                actions("KeyJ", 307, rate, |_, after| after.attack().is_some()),
                200
            );
            assert_eq!(
                actions("KeyK", 307, rate, |_, after| after.attack().is_some()),
                200
            );
            assert_eq!(
                actions("Space", 811, rate, |_, after| after.roll_wait
                    == ROLL_COOLDOWN),
                200
            );
        }
    }

    #[test]
    fn a_short_tap_of_a_direction_is_one_step_even_when_two_are_heard_together() {
        let (mut controls, player) = (Controls::default(), Player::new(START, 0));
        for _ in 0..2 {
            controls.press(key("KeyD"));
            controls.release(key("KeyD"));
        }
        let walks = [(); 3].map(|()| controls.next_input(&player).walk);
        assert_eq!(walks, [Walk::new(1, 0), Walk::new(1, 0), Walk::STILL]);
    }

    #[test]
    fn a_key_is_held_until_released_or_the_focus_goes_and_its_repeats_are_not_taps() {
        let (mut controls, player) = (Controls::default(), Player::new(START, 0));
        controls.press(key("KeyW"));
        controls.press(key("ArrowUp"));
        controls.release(key("ArrowUp"));
        assert!((0..30).all(|_| controls.next_input(&player).walk == Walk::new(0, -1)));
        controls.press(key("KeyW"));
        controls.release_all();
        assert_eq!(controls.next_input(&player).walk, Walk::STILL);
    }

    #[test]
    fn a_downed_player_attacks_neither_then_nor_on_getting_up() {
        let (mut controls, mut player) = (Controls::default(), Player::new(START, 0));
        player.health = 0;
        controls.press(key("KeyJ"));
        assert_eq!(controls.next_input(&player), Input::default());
        controls.release(key("KeyJ"));
        player.health = 3;
        assert_eq!(controls.next_input(&player), Input::default());
    }

    #[test]
    fn in_the_dungeon_a_held_deed_acts_once_and_both_attacks_are_no_bomb() {
        let mut arena = Arena::new(Scene::Dungeon(1), 0);
        let player = arena.join(&mut World::new(arena.level()), Id(1));
        let mut controls = Controls::default();
        for code in ["KeyE", "KeyQ", "KeyJ", "KeyK"] {
            controls.press(key(code));
        }
        let deeds = [(); 4].map(|()| controls.next_input(&player).deed());
        assert_eq!(deeds, [Some(Deed::Use), Some(Deed::Bomb), None, None]);
    }

    #[test]
    fn the_mouse_aims_until_a_key_attacks_and_then_the_walk_does() {
        let (mut controls, player) = (Controls::default(), Player::new(START, 0));
        controls.point_at(START + Pos::px(0, 50));
        controls.press(key("KeyA"));
        controls.press(Button::LeftMouse);
        assert_eq!(controls.next_input(&player).aim, Angle::DOWN);
        controls.press(key("KeyK"));
        assert_eq!(controls.next_input(&player).aim, Angle::LEFT);
    }
}
