//! The choices that a host or a guest can be given, and the words for them.

pub mod exhaustive;

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::parse_duration;

/// No rewind and no buffer is longer. The host's history is sized for it.
pub const LONGEST_SETTING: Duration = Duration::from_secs(1);

/// Text that names no setting. The message lists those that there are.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SettingError(String);

/// Defines an enum whose every variant is one word. The first is the default.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            #[default]
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)+
        }

        impl FromStr for $name {
            type Err = SettingError;
            fn from_str(text: &str) -> Result<Self, SettingError> {
                match text {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(SettingError(format!("{text:?} is not one of {}", [$($word),+].join(", ")))),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $word,)+ })
            }
        }
    };
}

words! {
    /// A set of defaults. The host names one, and its guests learn it when they join.
    Tuning {
        /// Dual-send inputs, 30 snapshots a second, the adaptive buffer, and a 150 ms cap.
        Classic = "classic",
        /// Unacknowledged inputs, 60 snapshots a second, the lean buffer, and an automatic cap.
        Sharp = "sharp",
    }
}

impl Tuning {
    /// Snapshots a second.
    pub fn snapshot_rate(self) -> u32 {
        match self {
            Self::Classic => 30,
            Self::Sharp => 60,
        }
    }

    /// How far back the host looks.
    pub fn max_rewind(self) -> MaxRewind {
        match self {
            Self::Classic => MaxRewind::Fixed(Duration::from_millis(150)),
            Self::Sharp => MaxRewind::Auto,
        }
    }

    /// How a guest sizes its buffer.
    pub fn playout(self) -> Playout {
        match self {
            Self::Classic => Playout::Adaptive,
            Self::Sharp => Playout::Lean,
        }
    }

    /// How a guest sends its steps.
    pub fn inputs(self) -> InputScheme {
        match self {
            Self::Classic => InputScheme::Dual,
            Self::Sharp => InputScheme::Unacked,
        }
    }
}

words! {
    /// How a guest sends its steps.
    InputScheme {
        /// 30 packets a second of six steps each, as a datagram and again on the reliable stream.
        Dual = "dual",
        /// The datagrams alone. Three lost in a row lose steps for good.
        Datagram = "datagram",
        /// The stream alone. One lost packet holds up all that follow.
        Reliable = "reliable",
        /// 60 datagrams a second, which repeat every step that the host has not confirmed.
        Unacked = "unacked",
    }
}

words! {
    /// Where a guest draws its own player.
    #[doc(alias = "client-side prediction", alias = "server reconciliation")]
    Prediction {
        /// Where its own steps put it, corrected by each snapshot.
        Reconcile = "reconcile",
        /// Where its own steps put it, whatever the host says.
        Only = "only",
        /// Where the newest snapshot puts it, a round trip late.
        Off = "off",
    }
}

words! {
    /// Whose picture decides whether a threat struck a player.
    DodgeRule {
        /// The player's own, step by step, within the rewind cap.
        Seen = "seen",
        /// The host's present.
        Host = "host",
    }
}

words! {
    /// What to do when the target of an attack is a player whose steps are still on their way.
    LateTarget {
        /// Judge at once, from what the attacker was shown.
        Estimate = "estimate",
        /// Wait for the target's steps up to the instant of the attack,
        /// and judge where it truly was.
        Wait = "wait",
    }
}

/// How a guest sizes its playout buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "interpolation delay", alias = "jitter buffer")]
pub enum Playout {
    /// Enough for 95 % of recent snapshots, with a margin, from 50 to 200 ms.
    #[default]
    Adaptive,
    /// The shortest buffer that seldom runs dry for long enough to show.
    /// It slows the clock in a stall.
    Lean,
    /// Always this long, up to a second.
    Fixed(Duration),
}

impl FromStr for Playout {
    type Err = SettingError;
    fn from_str(text: &str) -> Result<Self, SettingError> {
        match (text, text.strip_prefix("fixed:")) {
            ("adaptive", _) => Ok(Self::Adaptive),
            ("lean", _) => Ok(Self::Lean),
            (_, Some(time)) => up_to_a_second(time).map(Self::Fixed),
            _ => Err(SettingError(format!(
                "{text:?} is not adaptive, lean, or a fixed time like fixed:100ms"
            ))),
        }
    }
}

impl fmt::Display for Playout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Adaptive => f.pad("adaptive"),
            Self::Lean => f.pad("lean"),
            Self::Fixed(buffer) => f.pad(&format!("fixed:{}", in_ms(*buffer))),
        }
    }
}

/// How far back from its present the host will look to judge a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "lag compensation")]
pub enum MaxRewind {
    /// The same for everyone, up to a second.
    Fixed(Duration),
    /// For each guest, what its round trip and buffer explain, with room for a stall.
    Auto,
}

impl FromStr for MaxRewind {
    type Err = SettingError;
    fn from_str(text: &str) -> Result<Self, SettingError> {
        match text {
            "auto" => Ok(Self::Auto),
            "0" => Ok(Self::Fixed(Duration::ZERO)),
            _ => up_to_a_second(text)
                .map(Self::Fixed)
                .map_err(|error| SettingError(format!("{error} (or write auto)"))),
        }
    }
}

impl fmt::Display for MaxRewind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.pad("auto"),
            Self::Fixed(cap) => f.pad(&in_ms(*cap)),
        }
    }
}

fn up_to_a_second(text: &str) -> Result<Duration, SettingError> {
    match parse_duration(text) {
        Ok(time) if time <= LONGEST_SETTING => Ok(time),
        Ok(_) => Err(SettingError(format!("{text:?} is over the limit of 1s"))),
        Err(error) => Err(SettingError(error.to_string())),
    }
}

fn in_ms(time: Duration) -> String {
    format!("{}ms", time.as_micros() as f64 / 1e3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_print_as_they_are_typed() {
        for text in ["adaptive", "lean", "fixed:100ms", "fixed:0.5ms"] {
            assert_eq!(text.parse::<Playout>().unwrap().to_string(), text);
        }
        for text in ["auto", "0ms", "150ms"] {
            assert_eq!(text.parse::<MaxRewind>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_wrong_setting_says_what_would_be_right() {
        assert!(
            "both"
                .parse::<InputScheme>()
                .unwrap_err()
                .to_string()
                .contains("dual, datagram, reliable, unacked")
        );
        assert!(
            "fixed:100"
                .parse::<Playout>()
                .unwrap_err()
                .to_string()
                .contains("100ms")
        );
        assert!(
            "2s".parse::<MaxRewind>()
                .unwrap_err()
                .to_string()
                .contains("limit of 1s")
        );
    }
}
