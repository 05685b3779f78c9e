//! Playing a script, one step at a time.

use backswing_arena::{Angle, Arena, Input};
use backswing_guest::Frame;
use backswing_shared::Pos;

use super::{Action, Aim, Button, Script};
use crate::moves::nearest_target;

/// How far a bot has got in its script.
#[derive(Default)]
pub(crate) struct Playback {
    held: Input,
    aim: Option<Aim>,
}

impl Playback {
    pub fn input(&mut self, script: &Script, frame: &Frame<Arena>) -> Input {
        let nearest = || nearest_target(frame).map(|target| target.pos);
        self.input_at(script, frame.step.0, frame.player.pos, nearest)
    }

    fn input_at(
        &mut self,
        script: &Script,
        step: u32,
        me: Pos,
        nearest: impl Fn() -> Option<Pos>,
    ) -> Input {
        let step = script.repeat.map_or(step, |length| step % length);
        let due = &script.actions[script.actions.partition_point(|&(at, _)| at < step)..];
        let (mut tapped, mut deed) = (Input::default(), None);
        for &(_, action) in due.iter().take_while(|&&(at, _)| at == step) {
            match action {
                Action::Move(walk) => self.held.walk = walk,
                Action::Aim(aim) => self.aim = Some(aim),
                Action::Tap(button) => button.set(&mut tapped, true),
                Action::Do(due) => deed = Some(due),
                Action::Hold(button, down) => button.set(&mut self.held, down),
            }
        }
        let aim = match self.aim {
            Some(Aim::Fixed(angle)) => Some(angle),
            Some(Aim::At(point)) => Some(Angle::of(point - me)),
            Some(Aim::Nearest) => nearest().map(|target| Angle::of(target - me)),
            None => None,
        };
        self.held.aim = aim.unwrap_or(self.held.aim);

        let mut input = self.held;
        for button in Button::ALL
            .into_iter()
            .filter(|button| button.is_down(&tapped))
        {
            button.set(&mut input, true);
        }
        deed.map_or(input, |deed| input.doing(deed))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use backswing_arena::{Scene, Walk};
    use proptest::prelude::*;

    use super::*;
    use crate::ScriptWriter;

    fn play(script: &Script, steps: usize) -> Vec<Input> {
        let mut playback = Playback::default();
        (0..steps as u32)
            .map(|step| playback.input_at(script, step, Pos::ZERO, || Some(Pos::px(0, 50))))
            .collect()
    }

    #[test]
    fn moves_and_aims_last_taps_do_not_and_repeat_starts_again() {
        let script = "0s aim nearest\n0s move up\n50ms swing\n50ms stop\n100ms repeat"
            .parse()
            .unwrap();
        let inputs = play(&script, 12);
        let steps_with = |has: fn(&Input) -> bool| {
            (0..12)
                .filter(|&step| has(&inputs[step]))
                .collect::<Vec<_>>()
        };
        assert_eq!(steps_with(|input| input.swing), [3, 9]);
        assert_eq!(
            steps_with(|input| input.walk == Walk::new(0, -1)),
            [0, 1, 2, 6, 7, 8]
        );
        assert_eq!(steps_with(|input| input.aim == Angle::DOWN).len(), 12);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn a_recording_replays_every_input_on_its_own_step(
            keys in prop::collection::vec((any::<u8>(), 0..Angle::FULL_TURN), 0..200),
        ) {
            let inputs: Vec<_> = keys
                .into_iter()
                .map(|(keys, aim)| Input::from((keys, Angle::new(aim))))
                .collect();
            let joined = Duration::from_millis(1250);
            let mut writer = ScriptWriter::new(Vec::new(), Scene::Swarm(3), 7, joined).unwrap();
            for input in &inputs {
                writer.push(input).unwrap();
            }
            let text = String::from_utf8(writer.finish().unwrap()).unwrap();
            let script: Script = text.parse().unwrap();

            let replayed = play(&script, inputs.len() + 1);
            prop_assert_eq!(&replayed[..inputs.len()], &inputs[..]);
            let after_the_end = Input { aim: Angle::RIGHT, ..replayed[inputs.len()] };
            prop_assert_eq!(after_the_end, Input::default());
            prop_assert_eq!(script.scene, Some(Scene::Swarm(3)));
            prop_assert_eq!(script.seed, Some(7));
            prop_assert_eq!(script.joined, Some(joined));
        }
    }
}
