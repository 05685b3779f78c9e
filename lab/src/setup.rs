//! Everything that decides a run. Each setting has a name and is written as on the command line.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use backswing_guest::GuestOptions;
use backswing_host::HostOptions;
use backswing_netem::{Direction, Link};
use backswing_shared::{
    DodgeRule, InputScheme, LateTarget, MaxRewind, Playout, Prediction, Span, TICKS_PER_SECOND,
    Tuning,
};

use crate::choices::{Choice, Compare, Lesson, Watcher};
use crate::dials::{self, Dials};
use crate::duel::DUELS;
use crate::moves::Moves;

/// The buffer that `compare=fixed` means, in every link that was ever shared.
const FIXED_BUFFER: Playout = Playout::Fixed(Duration::from_millis(100));
/// The value of a setting that is left to the tuning.
const AS_TUNED: &str = "tuning";
/// On a slower link, one action and its verdict no longer fit in a replay.
const LONGEST_DELAY: Duration = Duration::from_millis(500);
const LAST_DUEL: u8 = DUELS[DUELS.len() - 1].number;
const LONGEST_VALUE: usize = 400;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setup {
    pub lesson: Lesson,
    pub link: Link,
    pub seed: u64,
    pub tuning: Tuning,
    pub snapshot_rate: Option<u32>,
    pub inputs: Option<InputScheme>,
    pub playout: Option<Playout>,
    pub max_rewind: Option<MaxRewind>,
    pub prediction: Prediction,
    pub dodge_rule: DodgeRule,
    pub late_target: LateTarget,
    pub watcher: Watcher,
    pub compare: Compare,
    pub duel: u8,
    pub moves: Moves,
    /// No setting turns this off. Only a comparison does.
    pub has_rate_control: bool,
}

/// A setting that doesn't exist, or a value that it can't take.
#[derive(Debug, thiserror::Error)]
#[error("the setting {name:?} is wrong: {cause}")]
pub(crate) struct SettingError {
    name: String,
    cause: String,
}

impl Default for Setup {
    fn default() -> Self {
        Self::opening(Lesson::Dodge)
    }
}

impl Setup {
    /// The run that a lesson opens on.
    fn opening(lesson: Lesson) -> Self {
        let mut setup = Self {
            lesson,
            link: Link::default(),
            seed: 1,
            tuning: Tuning::Classic,
            snapshot_rate: None,
            inputs: None,
            playout: None,
            max_rewind: None,
            prediction: Prediction::Reconcile,
            dodge_rule: DodgeRule::Seen,
            late_target: LateTarget::Estimate,
            watcher: Watcher::Same,
            compare: Compare::Nothing,
            duel: LAST_DUEL,
            moves: Moves::default(),
            has_rate_control: true,
        };
        let settings: &[_] = match lesson {
            Lesson::Dodge => &[
                ("link", "far"),
                ("inputs", "unacked"),
                ("dodge-rule", "host"),
                ("max-rewind", "auto"),
                ("watcher", "plain"),
                ("moves", "104s13d"),
            ],
            Lesson::Swing => &[
                ("link", "delay=80ms"),
                ("max-rewind", "auto"),
                ("compare", "no-rewind"),
            ],
            Lesson::Buffer => &[("link", "clean"), ("compare", "fixed")],
            Lesson::LostPacket => &[("link", "delay=50ms"), ("compare", "reliable")],
            Lesson::Duels => &[("max-rewind", "auto")],
            Lesson::Door | Lesson::Arrow => &[
                ("link", "far"),
                ("max-rewind", "auto"),
                ("compare", "no-prediction"),
            ],
            Lesson::Narrow => &[
                ("link", "delay=30ms,down.rate=28kbit"),
                ("compare", "no-rate-control"),
            ],
        };
        for (name, value) in settings {
            setup
                .set(name, value)
                .expect("a lesson's own settings are valid");
        }
        setup
    }

    /// Changes one setting, or moves one of the link's sliders.
    pub fn change(&mut self, name: &str, value: &str) -> Result<(), SettingError> {
        if !Dials::NAMES.contains(&name) {
            return self.set(name, value);
        }
        let link = dials::moved(&self.link, name, value).map_err(|cause| SettingError {
            name: name.to_owned(),
            cause,
        })?;
        self.set("link", &link)
    }

    /// Changes one setting. Choosing a `lesson` resets all the others.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), SettingError> {
        self.try_set(name, value).map_err(|cause| SettingError {
            name: name.to_owned(),
            cause,
        })
    }

    fn try_set(&mut self, name: &str, value: &str) -> Result<(), String> {
        if value.len() > LONGEST_VALUE {
            return Err(format!("it is over {LONGEST_VALUE} bytes long"));
        }
        match name {
            "lesson" => *self = Self::opening(Choice::parse(value)?),
            "link" => self.link = link(value)?,
            "seed" => {
                self.seed = value
                    .parse()
                    .map_err(|_| format!("{value:?} is not a whole number"))?
            }
            "tuning" => self.tuning = parsed(value)?,
            "snapshot-rate" => {
                self.snapshot_rate =
                    unless_tuned(value, |rate| number_up_to(TICKS_PER_SECOND, rate))?
            }
            "inputs" => self.inputs = unless_tuned(value, parsed)?,
            "playout" => self.playout = unless_tuned(value, parsed)?,
            "max-rewind" => self.max_rewind = unless_tuned(value, parsed)?,
            "prediction" => self.prediction = parsed(value)?,
            "dodge-rule" => self.dodge_rule = parsed(value)?,
            "late-target" => self.late_target = parsed(value)?,
            "watcher" => self.watcher = Choice::parse(value)?,
            "compare" => self.compare = Choice::parse(value)?,
            "duel" => self.duel = number_up_to(LAST_DUEL, value)?,
            "moves" => self.moves = parsed(value)?,
            _ => return Err("there is no such setting".into()),
        }
        Ok(())
    }

    /// Every setting, in an order in which [`set`](Self::set) gives this setup again.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        fn or_tuned(value: Option<impl Display>) -> String {
            value.map_or(AS_TUNED.to_owned(), |value| value.to_string())
        }
        vec![
            ("lesson", self.lesson.word()),
            ("link", self.link.to_string()),
            ("seed", self.seed.to_string()),
            ("tuning", self.tuning.to_string()),
            ("snapshot-rate", or_tuned(self.snapshot_rate)),
            ("inputs", or_tuned(self.inputs)),
            ("playout", or_tuned(self.playout)),
            ("max-rewind", or_tuned(self.max_rewind)),
            ("prediction", self.prediction.to_string()),
            ("dodge-rule", self.dodge_rule.to_string()),
            ("late-target", self.late_target.to_string()),
            ("watcher", self.watcher.word()),
            ("compare", self.compare.word()),
            ("duel", self.duel.to_string()),
            ("moves", self.moves.to_string()),
        ]
    }

    /// The second run of a comparison, if there is one.
    pub fn rival(&self) -> Option<Self> {
        let mut rival = self.clone();
        match self.compare {
            Compare::Nothing => return None,
            Compare::Clean => rival.link = link("clean").ok()?,
            Compare::Tuning if self.tuning == Tuning::Classic => rival.tuning = Tuning::Sharp,
            Compare::Tuning => rival.tuning = Tuning::Classic,
            Compare::NoRewind => rival.max_rewind = Some(MaxRewind::Fixed(Duration::ZERO)),
            Compare::Fixed => rival.playout = Some(FIXED_BUFFER),
            Compare::Reliable => rival.inputs = Some(InputScheme::Reliable),
            Compare::LateTarget if self.late_target == LateTarget::Wait => {
                rival.late_target = LateTarget::Estimate
            }
            Compare::LateTarget => rival.late_target = LateTarget::Wait,
            Compare::NoPrediction => rival.prediction = Prediction::Off,
            Compare::NoRateControl => rival.has_rate_control = false,
        }
        Some(rival)
    }

    /// What sets this run apart from the other in a comparison.
    pub fn label(&self) -> String {
        match self.compare {
            Compare::Nothing | Compare::Clean => format!("link: {}", self.link),
            Compare::Tuning => format!("tuning: {}", self.tuning),
            Compare::NoRewind => match self.rewind_cap() {
                MaxRewind::Fixed(Duration::ZERO) => "no rewind".to_owned(),
                MaxRewind::Fixed(cap) => format!("rewind of up to {}", Span::from(cap)),
                _ => "rewind as needed".to_owned(),
            },
            Compare::Fixed => match self.playout.unwrap_or(self.tuning.playout()) {
                Playout::Fixed(buffer) => format!("buffer fixed at {}", Span::from(buffer)),
                rule => format!("{rule} buffer"),
            },
            Compare::Reliable => match self.inputs.unwrap_or(self.tuning.inputs()) {
                InputScheme::Reliable => "steps sent once".to_owned(),
                InputScheme::Dual => "steps sent two ways".to_owned(),
                _ => "steps repeated".to_owned(),
            },
            Compare::LateTarget if self.late_target == LateTarget::Wait => {
                "waiting for the target".to_owned()
            }
            Compare::LateTarget => "judging at once".to_owned(),
            Compare::NoPrediction if self.prediction == Prediction::Off => {
                "without prediction".to_owned()
            }
            Compare::NoPrediction => "with prediction".to_owned(),
            Compare::NoRateControl if self.has_rate_control => "with rate control".to_owned(),
            Compare::NoRateControl => "without rate control".to_owned(),
        }
    }

    pub fn rewind_cap(&self) -> MaxRewind {
        self.max_rewind.unwrap_or(self.tuning.max_rewind())
    }

    pub fn host(&self) -> HostOptions {
        let mut options = HostOptions::default()
            .tuning(self.tuning)
            .dodge_rule(self.dodge_rule)
            .late_target(self.late_target);
        if let Some(rate) = self.snapshot_rate {
            options = options.snapshot_rate(rate);
        }
        if let Some(cap) = self.max_rewind {
            options = options.max_rewind(cap);
        }
        options
    }

    pub fn player(&self) -> GuestOptions {
        let mut options = GuestOptions::default().prediction(self.prediction);
        if let Some(playout) = self.playout {
            options = options.playout(playout);
        }
        if let Some(inputs) = self.inputs {
            options = options.inputs(inputs);
        }
        options
    }

    pub fn watcher(&self) -> GuestOptions {
        if self.watcher == Watcher::Same {
            return self.player();
        }
        // A buffer counts from the fastest snapshot, which jitter brings in ahead of the nominal
        // delay.
        let jitter = self.link.jitter(Direction::Down);
        let head_start = jitter.min(self.link.delay(Direction::Down));
        let interval = Duration::from_secs(1) / self.snapshots_per_second();
        self.player()
            .playout(Playout::Fixed(head_start + interval + jitter))
    }

    pub fn snapshots_per_second(&self) -> u32 {
        self.snapshot_rate.unwrap_or(self.tuning.snapshot_rate())
    }
}

fn link(text: &str) -> Result<Link, String> {
    let link = Link::parse_without_files(text).map_err(|error| error.to_string())?;
    let too_slow = |way| link.delay(way).max(link.jitter(way)) > LONGEST_DELAY;
    if too_slow(Direction::Up) || too_slow(Direction::Down) {
        return Err(format!(
            "the lab takes a delay or a jitter of up to {LONGEST_DELAY:?}"
        ));
    }
    Ok(link)
}

fn number_up_to<T: FromStr + Display + PartialOrd + From<u8>>(
    most: T,
    text: &str,
) -> Result<T, String> {
    match text.parse() {
        Ok(number) if T::from(1) <= number && number <= most => Ok(number),
        _ => Err(format!("{text:?} is not a number from 1 to {most}")),
    }
}

fn parsed<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

fn unless_tuned<T>(text: &str, parse: fn(&str) -> Result<T, String>) -> Result<Option<T>, String> {
    if text == AS_TUNED {
        return Ok(None);
    }
    parse(text).map(Some)
}
