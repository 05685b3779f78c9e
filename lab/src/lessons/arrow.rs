//! You shoot an arrow at a pot. With prediction it leaves at your key, and breaks the pot as it
//! gets there.

use backswing_arena::{Input, Walk};
use backswing_shared::Pos;

use super::key_press::{KeyPress, Script, looks_of};
use crate::picture::Camera;
use crate::setup::Setup;
use crate::story::Story;

/// In the dungeon's first room. You stand in its row, and your friend in the one above.
const POT: Pos = Pos::px(552, 792);
const STAND: Pos = Pos::px(312, 792);
/// A step is 4 px.
const APPROACH_STEPS: u32 = 48;
const FRIEND_STEPS_DOWN: u32 = 50;
const FRIEND_STEPS_LEFT: u32 = 6;
const KEY_STEP: u32 = 6;

pub fn tell(setup: &Setup) -> anyhow::Result<Story> {
    let script = Script {
        your_approach: |step| walk(0, (step < APPROACH_STEPS).into()),
        friends_approach: |step| match step.checked_sub(FRIEND_STEPS_DOWN) {
            None => walk(0, 1),
            Some(step) => walk(-i32::from(step < FRIEND_STEPS_LEFT), 0),
        },
        action: |step| Input {
            shoot: step == KEY_STEP,
            ..Input::default()
        },
        key_step: KEY_STEP,
        centre: POT,
    };
    let mut press = KeyPress::play(setup, script)?;
    press.note_key("You press the key to shoot.");
    let flies = press.note_effect("The arrow appears", |frame| {
        looks_of(frame, "projectile").next().is_some()
    });
    let breaks = press.note_effect("The pot breaks", |frame| {
        looks_of(frame, "thing").all(|(pos, _)| pos != POT)
    });
    press.tag("flies", flies);
    press.conclude("The arrow leaves your bow", flies, breaks.host);

    Ok(Story {
        camera: Camera::on([STAND, POT].map(|pos| press.take.scenery.point(pos))),
        take: press.take,
        findings: press.findings,
    })
}

fn walk(right: i32, down: i32) -> Input {
    Input {
        walk: Walk::new(right, down),
        ..Input::default()
    }
}
