//! Reading a script, as people really save one.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use backswing_arena::{Angle, Deed, Walk};
use backswing_shared::{Pos, TICKS_PER_SECOND, parse_duration};

use super::{Action, Aim, Button, DIRECTIONS, Script, VERSION};

/// About eight hours of recorded play with a mouse that never rests.
const MAX_MEGABYTES: u64 = 32;

/// The largest number in an `aim`, in degrees or pixels. It keeps positions far from overflow.
const MAX_AIM: f64 = 1e6;

/// How much of a wrong line a message quotes.
const QUOTED_CHARS: usize = 60;

/// Why a file is not a usable script.
#[derive(Debug, thiserror::Error)]
pub enum ScriptError {
    /// It couldn't be read.
    #[error("which can't be read: {0}")]
    Read(#[from] io::Error),
    /// It is past the size limit.
    #[error("which is over the {MAX_MEGABYTES} MB limit for a script")]
    TooLarge,
    /// It holds nothing to do.
    #[error("which has no actions; write one on each line, as in: 1.5s swing")]
    Empty,
    /// One line is wrong.
    #[error("line {line}: {cause}")]
    Line {
        /// From 1.
        line: usize,
        /// What is wrong, and what would be right.
        cause: String,
    },
}

impl Script {
    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ScriptError> {
        let limit = MAX_MEGABYTES * 1_000_000;
        let mut bytes = Vec::new();
        if File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Err(ScriptError::TooLarge);
        }
        // Bytes of another encoding can only be in a comment, or else in a word that is refused.
        encoding_rs::UTF_8.decode(&bytes).0.parse()
    }

    fn read_line(&mut self, words: &[&str]) -> Result<(), String> {
        match words {
            [] => {}
            ["version", version] => match version.parse::<u32>() {
                Ok(1..=VERSION) => {}
                Ok(0) | Err(_) => {
                    return Err(format!(
                        "a version is a whole number, as in: version {VERSION}"
                    ));
                }
                Ok(newer) => {
                    return Err(format!(
                        "a version {newer} script needs a newer Backswing; \
                         this one reads up to version {VERSION}"
                    ));
                }
            },
            ["scene", scene] => {
                self.scene = Some(
                    scene
                        .parse()
                        .map_err(|error| refusal(scene, "scene", error))?,
                )
            }
            ["seed", seed] => {
                self.seed = Some(seed.parse().map_err(|_| "a seed is a whole number")?)
            }
            ["joined", time @ ..] => self.joined = Some(duration(&time.concat())?),
            [setting @ ("version" | "scene" | "seed"), ..] => {
                return Err(format!("{setting} takes one value"));
            }
            [number, unit @ ("ms" | "s" | "m" | "min" | "h"), action @ ..] => {
                self.read_action(&format!("{number}{unit}"), action)?
            }
            [time, action @ ..] => self.read_action(time, action)?,
        }
        Ok(())
    }

    fn read_action(&mut self, time: &str, words: &[&str]) -> Result<(), String> {
        let step = (duration(time)?.as_secs_f64() * f64::from(TICKS_PER_SECOND)).round() as u32;
        if self.repeat.is_some() {
            return Err("nothing can follow repeat".to_owned());
        }
        let last = self.actions.last().map(|&(step, _)| step);
        if Some(step) < last {
            return Err(format!(
                "{} is earlier than the line before; times count from the spawn, and only go up",
                shortened(time)
            ));
        }
        let action = match words {
            ["repeat"] if step > last.unwrap_or(0) => {
                self.repeat = Some(step);
                return Ok(());
            }
            ["repeat"] => return Err("repeat must come later than the last action".to_owned()),
            ["bomb"] => Action::Do(Deed::Bomb),
            ["use"] => Action::Do(Deed::Use),
            ["stop"] => Action::Move(Walk::STILL),
            ["move", words @ ..] => Action::Move(direction(&words.join("-")).ok_or_else(|| {
                format!(
                    "move needs one of {}",
                    DIRECTIONS.map(|(name, _)| name).join(", ")
                )
            })?),
            ["aim", words @ ..] => Action::Aim(aim(words).ok_or(
                "aim needs degrees clockwise from the right (aim 22.5), a direction (aim up), \
                 a point (aim at 640 360), or nearest",
            )?),
            [verb @ ("hold" | "release"), words @ ..] => {
                let button = Button::named(&words.concat()).ok_or_else(|| {
                    format!(
                        "{verb} needs one of {}",
                        Button::ALL.map(Button::name).join(", ")
                    )
                })?;
                Action::Hold(button, *verb == "hold")
            }
            _ => {
                let name = words.join(" ");
                let known =
                    "move, stop, aim, swing, shoot, roll, bomb, use, hold, release or repeat";
                let button = Button::named(&name).ok_or_else(|| {
                    let name = shortened(&name);
                    format!("{name:?} is not an action; after the time comes one of {known}")
                })?;
                Action::Tap(button)
            }
        };
        self.actions.push((step, action));
        Ok(())
    }
}

impl FromStr for Script {
    type Err = ScriptError;

    fn from_str(text: &str) -> Result<Self, ScriptError> {
        let mut script = Self::default();
        for (line, text) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
            let text = text.split('#').next().unwrap_or_default().to_lowercase();
            let words: Vec<_> = text
                .split(|c: char| c.is_whitespace() || c == '\u{feff}')
                .filter(|word| !word.is_empty())
                .collect();
            script
                .read_line(&words)
                .map_err(|cause| ScriptError::Line { line, cause })?;
        }
        // A recording of someone who pressed nothing has its settings, and is still a script.
        if script == Self::default() {
            Err(ScriptError::Empty)
        } else {
            Ok(script)
        }
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    parse_duration(text).map_err(|error| refusal(text, "time", error))
}

/// Why `text` is not a `noun`. The `error` would quote all of it, however long.
fn refusal(text: &str, noun: &str, error: impl Display) -> String {
    let start = shortened(text);
    if start == text {
        error.to_string()
    } else {
        format!("{start:?}… is not a {noun}")
    }
}

fn shortened(text: &str) -> String {
    text.chars().take(QUOTED_CHARS).collect()
}

fn direction(word: &str) -> Option<Walk> {
    DIRECTIONS
        .iter()
        .find(|(name, _)| *name == word)
        .map(|&(_, walk)| walk)
}

fn aim(words: &[&str]) -> Option<Aim> {
    let number = |word: &str| {
        word.parse::<f64>()
            .ok()
            .filter(|number| number.abs() <= MAX_AIM)
    };
    match words {
        ["nearest"] => Some(Aim::Nearest),
        ["at", x, y] => Some(Aim::At(Pos::from_px(
            number(x.trim_end_matches(','))?,
            number(y)?,
        ))),
        [word] if let Some(degrees) = number(word) => {
            Some(Aim::Fixed(Angle::from_degrees(degrees)))
        }
        _ => direction(&words.join("-"))?.angle().map(Aim::Fixed),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CLEAN: &str = "scene post\n0s move up-left\n0.5s aim at 640 360\n1s swing\n";

    fn load(bytes: &[u8]) -> Result<Script, ScriptError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Script::load(&file)
    }

    #[test]
    fn a_script_reads_alike_however_it_was_saved_or_typed() {
        let typed = "\u{feff}Scene POST # caf\u{e9}\r\n\r\n 0s\tMove up left\r\n500 ms\u{a0}aim \
            at 640, 360\r1.0s swing";
        let utf16: Vec<u8> = typed.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let latin1 = [CLEAN.as_bytes(), b"# caf\xe9"].concat();
        for bytes in [typed.as_bytes(), &utf16, &latin1] {
            assert_eq!(load(bytes).unwrap(), CLEAN.parse().unwrap());
        }
    }

    #[test]
    fn a_wrong_line_is_named_with_its_cause() {
        for (line, cause) in [
            ("2 swing", "needs a unit"),
            ("2,5s swing", "not a time"),
            ("0.9s swing", "earlier than"),
            ("2s swign", "\"swign\" is not an action"),
            ("2s swing twice", "not an action"),
            ("2s move sideways", "up-left"),
            ("2s aim 22,5", "degrees"),
            ("2s aim NaN", "degrees"),
            ("2s hold on", "swing, shoot, roll"),
            ("1s repeat", "later than"),
            ("scene moon", "waves"),
            ("version 2", "a version 2 script needs a newer Backswing"),
            ("version one", "whole number"),
            ("2s \x1b[2J", "\\u{1b}"),
        ] {
            let message = format!("{CLEAN}{line}")
                .parse::<Script>()
                .unwrap_err()
                .to_string();
            assert!(
                message.starts_with("line 5: ") && message.contains(cause),
                "{message}"
            );
        }
        assert!(matches!(
            "# nothing\n".parse::<Script>(),
            Err(ScriptError::Empty)
        ));
    }

    #[test]
    fn a_long_word_is_read_whole_and_quoted_in_part() {
        // Cut to the length of a quotation, this would be in minutes.
        let padded = format!("{:0>1$}ms swing", 500, QUOTED_CHARS - 1);
        assert_eq!(
            padded.parse::<Script>().unwrap(),
            "500ms swing".parse().unwrap()
        );
        for line in [
            format!("{} swing", "9".repeat(999)),
            format!("scene {}", "x".repeat(999)),
        ] {
            let message = line.parse::<Script>().unwrap_err().to_string();
            assert!(message.len() < 2 * QUOTED_CHARS, "{message}");
        }
    }

    /// Lines that are actions, or nearly.
    const LINES: &str = "((0|1|9{1,30}|1\\.5|\\PC)(s|ms|h| )? \
        (move|aim|at|hold|repeat|swing|up|-9{1,30}|\\PC| ){1,4}\n){0,4}";

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn any_text_is_refused_or_gives_actions_in_order(text in LINES) {
            if let Ok(script) = text.parse::<Script>() {
                prop_assert!(script.actions.is_sorted_by_key(|&(step, _)| step));
                prop_assert_ne!(script.repeat, Some(0));
            }
        }
    }
}
