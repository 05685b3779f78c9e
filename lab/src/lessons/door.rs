//! You run at a door, and open it on the way. With prediction it opens at your key, and not a round
//! trip later.

use backswing_arena::dungeon::Thing;
use backswing_arena::{Deed, Input, Look, Walk};
use backswing_shared::Pos;

use super::key_press::{KeyPress, Script, looks_of};
use crate::picture::Camera;
use crate::setup::Setup;
use crate::story::Story;

/// The upper leaf of the dungeon's first door.
const DOOR: Pos = Pos::px(696, 600);
/// Where you wait for the replay to start, and where you stop. A step is 4 px.
const RUN: [Pos; 2] = [Pos::px(592, 600), Pos::px(768, 600)];
const APPROACH_STEPS: u32 = 70;
const RUN_STEPS: u32 = 44;
const FRIEND_STEPS: u32 = 72;
/// By this step of the run, the door is in reach.
const KEY_STEP: u32 = 12;

pub fn tell(setup: &Setup) -> anyhow::Result<Story> {
    let script = Script {
        your_approach: |step| walk_right(step < APPROACH_STEPS),
        friends_approach: |step| walk_right(step < FRIEND_STEPS),
        action: |step| match step {
            KEY_STEP => walk_right(true).doing(Deed::Use),
            _ => walk_right(step < RUN_STEPS),
        },
        key_step: KEY_STEP,
        centre: DOOR,
    };
    let mut press = KeyPress::play(setup, script)?;
    // Opening is judged as a hit on each leaf, which would only puzzle.
    press.take.decisions.clear();
    press.take.screens[0].attacks.clear();

    press.note_key("You press the key to open the door, and run on.");
    let opens = press.note_effect("The door opens", |frame| {
        looks_of(frame, "thing").any(|it| it == (DOOR, Look::Thing(Thing::Door { is_open: true })))
    });
    press.tag("open", opens);
    press.conclude("The door opens", opens, opens.host);

    let in_sight = RUN.into_iter().chain([DOOR + Pos::px(0, 40)]);
    Ok(Story {
        camera: Camera::on(in_sight.map(|pos| press.take.scenery.point(pos))),
        take: press.take,
        findings: press.findings,
    })
}

fn walk_right(is_walking: bool) -> Input {
    Input {
        walk: Walk::new(is_walking.into(), 0),
        ..Input::default()
    }
}
