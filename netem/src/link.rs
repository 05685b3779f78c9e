//! The link syntax: a preset, settings, or a preset and then settings.

use std::fmt;
use std::time::Duration;

use crate::packet::Direction;
use crate::settings::Settings;
use crate::text::quoted;
use crate::trace::{Trace, TraceError};

/// Each preset, and the settings that it stands for.
const PRESETS: [(&str, &[&str]); 7] = [
    ("none", &[]),
    ("clean", &["delay=20ms"]),
    ("jittery", &["delay=40ms", "jitter=30ms"]),
    ("lossy", &["delay=20ms", "loss=3%"]),
    ("stalls", &["delay=20ms", "jitter=5ms", "stall=200ms/4s"]),
    (
        "everything",
        &["delay=40ms", "jitter=30ms", "loss=3%", "stall=200ms/4s"],
    ),
    ("far", &["delay=150ms"]),
];

/// What a network does to packets, in each direction.
///
/// A link is written as a preset, settings, or a preset and then settings. Figures are one-way,
/// and apply to both directions unless prefixed with `up.` or `down.`. A later setting overrides
/// an earlier one.
///
/// | Preset | Stands for |
/// |---|---|
/// | `none` | A perfect link |
/// | `clean` | `delay=20ms` |
/// | `jittery` | `delay=40ms,jitter=30ms` |
/// | `lossy` | `delay=20ms,loss=3%` |
/// | `stalls` | `delay=20ms,jitter=5ms,stall=200ms/4s` |
/// | `everything` | `delay=40ms,jitter=30ms,loss=3%,stall=200ms/4s` |
/// | `far` | `delay=150ms` |
///
/// | Setting | Effect |
/// |---|---|
/// | `delay=40ms`, `jitter=30ms` | A fixed delay, and an even spread either side of it |
/// | `reorder=off` | Jitter never lets a packet overtake another |
/// | `loss=3%`, `burst=150ms` | Loses that share: one by one, or in bursts of that mean length |
/// | `stall=200ms/4s` | Nothing arrives for 200 ms in every 4 s, and then it all does |
/// | `outage=2s@10s` | Loses everything for 2 s, starting 10 s after the first packet |
/// | `duplicate=1%` | Delivers that share twice |
/// | `rate=256kbit`, `queue=64kB` | A bottleneck, and the queue in front of it |
/// | `rate=64kbit@10s..30s`, `rate=1Mbit@40s` | Replaces the plain `rate` for that time, or from then on |
/// | `mark=10%` | Marks that share of ECN-capable packets as having met congestion |
/// | `mark-after=5ms` | Marks those that wait longer than this in the queue |
/// | `trace=FILE`, `interval=1s` | Replays CSV, `ping` output or a mahimahi trace |
///
/// Parsing reads the files that `trace=` names. For text from someone who should not be able to
/// do that, use [`Link::parse_without_files`]. Two links are equal only if they are written alike.
///
/// ```
/// let link: backswing_netem::Link = "far,up.loss=10%".parse()?;
/// assert!(link.is_impaired());
/// # Ok::<(), backswing_netem::LinkError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    text: String,
    up: Settings,
    down: Settings,
}

type ReadFile = fn(path: &str) -> Result<Vec<u8>, TraceError>;

/// Why some text is not a link. The message names the cause, and is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LinkError(String);

impl Link {
    /// The names of the presets. A later release may add more.
    pub const PRESETS: &[&str] = &{
        let mut names = [""; PRESETS.len()];
        let mut index = 0;
        while index < names.len() {
            names[index] = PRESETS[index].0;
            index += 1;
        }
        names
    };

    /// Like [`str::parse`], but refuses `trace=` without touching any file.
    pub fn parse_without_files(text: &str) -> Result<Self, LinkError> {
        let link = Self::from_words(text)?;
        if link.up.trace_path.is_some() || link.down.trace_path.is_some() {
            return Err(LinkError(
                "`trace` is not allowed here, because it reads a file".into(),
            ));
        }
        link.checked()
    }

    /// `read` gives the bytes of each file that `trace=` names.
    pub(crate) fn parse_with_files(text: &str, read: ReadFile) -> Result<Self, LinkError> {
        let mut link = Self::from_words(text)?;
        link.load_traces(read)?;
        link.checked()
    }

    /// Whether the link does anything at all to packets.
    pub fn is_impaired(&self) -> bool {
        self.up.is_impaired() || self.down.is_impaired()
    }

    /// Its `delay` in one direction.
    pub fn delay(&self, direction: Direction) -> Duration {
        self.settings(direction).delay
    }

    /// Its `jitter` in one direction.
    pub fn jitter(&self, direction: Direction) -> Duration {
        self.settings(direction).jitter
    }

    /// Its `loss` in one direction, from 0 to 1.
    pub fn loss(&self, direction: Direction) -> f64 {
        self.settings(direction).loss
    }

    /// The length of each `stall` in one direction.
    pub fn stall(&self, direction: Direction) -> Duration {
        self.settings(direction)
            .stall
            .map_or(Duration::ZERO, |stall| stall.length)
    }

    /// Its plain `rate` in one direction, in bits a second, if it has one.
    pub fn rate(&self, direction: Direction) -> Option<u64> {
        self.settings(direction).bits_per_second
    }

    pub(crate) fn settings(&self, direction: Direction) -> &Settings {
        match direction {
            Direction::Up => &self.up,
            Direction::Down => &self.down,
        }
    }

    fn from_words(text: &str) -> Result<Self, LinkError> {
        let text = text.trim();
        if text.is_empty() {
            return Err(LinkError(
                "the link is empty; write `none` for a perfect one".into(),
            ));
        }
        // So that a link can be printed as it is.
        if text.contains(char::is_control) {
            return Err(LinkError(format!(
                "{} holds a control character",
                quoted(text)
            )));
        }
        let mut link = Self {
            text: text.into(),
            ..Self::default()
        };
        for (place, word) in words(text).enumerate() {
            if place == 0 && !word.contains('=') {
                link.apply_preset(word)?;
            } else {
                link.apply_setting(word)?;
            }
        }
        Ok(link)
    }

    fn apply_preset(&mut self, name: &str) -> Result<(), LinkError> {
        let settings = preset(name).ok_or_else(|| {
            LinkError(format!(
                "{} is not a preset ({}) or a setting such as delay=40ms",
                quoted(name),
                Self::PRESETS.join(", ")
            ))
        })?;
        for setting in settings {
            self.apply_setting(setting)?;
        }
        Ok(())
    }

    fn apply_setting(&mut self, setting: &str) -> Result<(), LinkError> {
        let fail = |cause: &str| LinkError(format!("{}: {cause}", quoted(setting)));
        let Some((name, value)) = setting.split_once('=') else {
            return Err(match preset(setting) {
                Some(_) => fail("a link has one preset at most, and it comes first"),
                None if setting.is_empty() => LinkError("the link has a comma too many".into()),
                None => fail("expected a setting such as delay=40ms"),
            });
        };
        let (name, value) = (name.trim(), value.trim());
        match name.split_once('.') {
            Some(("up", name)) => self.up.set(name, value),
            Some(("down", name)) => self.down.set(name, value),
            _ => self
                .up
                .set(name, value)
                .and_then(|()| self.down.set(name, value)),
        }
        .map_err(|cause| fail(&cause))
    }

    fn load_traces(&mut self, read: ReadFile) -> Result<(), LinkError> {
        load_trace(&mut self.up, read)?;
        // Read once, since the file may be large, or a pipe.
        let same =
            (&self.up.trace_path, self.up.interval) == (&self.down.trace_path, self.down.interval);
        if same {
            self.down.trace = self.up.trace.clone();
            self.down.recording = self.up.recording.clone();
        } else {
            load_trace(&mut self.down, read)?;
        }
        Ok(())
    }

    /// Refuses a setting that can have no effect, since its writer expected one.
    fn checked(self) -> Result<Self, LinkError> {
        let idle = |given: fn(&Settings) -> bool, used: fn(&Settings) -> bool| {
            let both = [&self.up, &self.down];
            let is_given = both.into_iter().any(given);
            let is_used = both.into_iter().any(|way| given(way) && used(way));
            is_given && !is_used
        };
        let lacks_plain_rate =
            |s: &Settings| !s.rate_changes.is_empty() && s.bits_per_second.is_none();
        let cause = if lacks_plain_rate(&self.up) || lacks_plain_rate(&self.down) {
            "a `rate` with a time needs a plain one in the same direction, \
             as in rate=256kbit,rate=64kbit@10s..30s"
        } else if idle(|s| s.burst.is_some(), |s| s.loss > 0.0) {
            "`burst` needs a share to lose, as in loss=3%,burst=150ms"
        } else if idle(|s| s.queue_bytes.is_some(), Settings::has_bottleneck) {
            "`queue` needs a bottleneck, as in rate=256kbit,queue=64kB"
        } else if idle(|s| s.mark_after.is_some(), Settings::has_bottleneck) {
            "`mark-after` needs a bottleneck, as in rate=256kbit,mark-after=5ms"
        } else if idle(|s| s.interval.is_some(), Settings::has_untimed_trace) {
            "`interval` needs a `trace` that has no times of its own"
        } else {
            return Ok(self);
        };
        Err(LinkError(cause.into()))
    }
}

/// Splits at commas, except those in a quoted path.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut in_quotes = false;
    let ends_word = move |char| {
        in_quotes ^= char == '"';
        char == ',' && !in_quotes
    };
    text.split(ends_word).map(str::trim)
}

fn load_trace(settings: &mut Settings, read: ReadFile) -> Result<(), LinkError> {
    let Some(path) = &settings.trace_path else {
        return Ok(());
    };
    let refuse = |error| LinkError(format!("trace {}: {error}", quoted(path)));
    let bytes = read(path).map_err(refuse)?;
    let (trace, recording) = Trace::parse(path, &bytes, settings.interval).map_err(refuse)?;
    settings.trace = Some(trace);
    settings.recording = Some(recording);
    Ok(())
}

fn preset(name: &str) -> Option<&'static [&'static str]> {
    PRESETS
        .iter()
        .find(|preset| preset.0 == name)
        .map(|preset| preset.1)
}

/// The preset `none`.
impl Default for Link {
    fn default() -> Self {
        Self {
            text: "none".into(),
            up: Settings::default(),
            down: Settings::default(),
        }
    }
}

/// Elsewhere `io/` does this, and reads the files.
#[cfg(target_family = "wasm")]
impl std::str::FromStr for Link {
    type Err = LinkError;

    fn from_str(text: &str) -> Result<Self, LinkError> {
        Self::parse_with_files(text, |_| Err(TraceError::new("WebAssembly has no files")))
    }
}

/// The text that the link was parsed from.
impl fmt::Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}
