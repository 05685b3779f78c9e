//! The settings that only the lab has, each of which is one of a few words.

/// A setting whose every value has a word.
pub(crate) trait Choice: Copy + PartialEq + 'static {
    const WORDS: &[(Self, &str)];

    fn parse(text: &str) -> Result<Self, String> {
        if let Some((choice, _)) = Self::WORDS.iter().find(|(_, word)| *word == text) {
            return Ok(*choice);
        }
        let words: Vec<_> = Self::WORDS.iter().map(|(_, word)| *word).collect();
        Err(format!("{text:?} is not one of {}", words.join(", ")))
    }

    fn word(self) -> String {
        let found = Self::WORDS.iter().find(|(choice, _)| *choice == self);
        let (_, word) = found.expect("every value is in WORDS");
        (*word).to_owned()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lesson {
    Dodge,
    Swing,
    Buffer,
    LostPacket,
    Duels,
    Door,
    Arrow,
    Narrow,
}

impl Choice for Lesson {
    const WORDS: &[(Self, &str)] = &[
        (Self::Dodge, "dodge"),
        (Self::Swing, "swing"),
        (Self::Buffer, "buffer"),
        (Self::LostPacket, "lost-packet"),
        (Self::Duels, "duels"),
        (Self::Door, "door"),
        (Self::Arrow, "arrow"),
        (Self::Narrow, "narrow"),
    ];
}

/// The other guest's buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Watcher {
    /// A snapshot interval and the jitter, beyond the link's nominal delay.
    Plain,
    /// By the same rule as the player's.
    Same,
}

impl Choice for Watcher {
    const WORDS: &[(Self, &str)] = &[(Self::Plain, "plain"), (Self::Same, "same")];
}

/// The one thing that differs in a second run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Compare {
    Nothing,
    Clean,
    Tuning,
    NoRewind,
    Fixed,
    Reliable,
    LateTarget,
    NoPrediction,
    NoRateControl,
}

impl Choice for Compare {
    const WORDS: &[(Self, &str)] = &[
        (Self::Nothing, "nothing"),
        (Self::Clean, "clean"),
        (Self::Tuning, "tuning"),
        (Self::NoRewind, "no-rewind"),
        (Self::Fixed, "fixed"),
        (Self::Reliable, "reliable"),
        (Self::LateTarget, "late-target"),
        (Self::NoPrediction, "no-prediction"),
        (Self::NoRateControl, "no-rate-control"),
    ];
}
