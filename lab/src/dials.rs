//! The page's sliders. Each changes one thing about a link, and keeps the rest of it.

use std::time::Duration;

use backswing_netem::{Direction, Link};
use backswing_shared::Span;
use serde::Serialize;

/// How often a link stalls, in the presets and when the slider gives it its first stall.
const STALL_PERIOD: &str = "4s";
/// No slider goes so far. It keeps the sums below in range.
const LARGEST: f64 = 1e6;

/// Where the sliders stand.
#[derive(Serialize)]
pub(crate) struct Dials {
    round_trip: Span,
    jitter: Span,
    loss_percent: f64,
    stall: Span,
    /// In kbit/s, if it has a limit.
    downlink: Option<f64>,
}

impl Dials {
    pub const NAMES: [&str; 5] = ["round_trip", "jitter", "loss_percent", "stall", "downlink"];

    pub fn of(link: &Link) -> Self {
        Self {
            round_trip: round_trip(link).into(),
            jitter: link.jitter(Direction::Down).into(),
            loss_percent: link.loss(Direction::Down) * 100.0,
            stall: link.stall(Direction::Down).into(),
            downlink: downlink_kbit(link),
        }
    }
}

pub(crate) fn round_trip(link: &Link) -> Duration {
    link.delay(Direction::Up) + link.delay(Direction::Down)
}

/// The plain rate towards the guest.
pub(crate) fn downlink_kbit(link: &Link) -> Option<f64> {
    Some(link.rate(Direction::Down)? as f64 / 1e3)
}

/// The text of `link`, with the slider `dial` moved to `value`.
pub(crate) fn moved(link: &Link, dial: &str, value: &str) -> Result<String, String> {
    let number = value.parse().ok().filter(|n| (0.0..LARGEST).contains(n));
    let number: f64 = number.ok_or_else(|| format!("{value:?} is not a slider's position"))?;
    let mut words = Words::of(link);
    match dial {
        "round_trip" => words.replace("delay", &delays(link, number)),
        "jitter" if number > 0.0 => words.replace("jitter", &format!("jitter={number}ms")),
        "loss_percent" if number > 0.0 => words.replace("loss", &format!("loss={number}%")),
        "stall" if number > 0.0 => {
            let stall = words.0.iter().rfind(|word| word.setting() == "stall");
            let period = stall.and_then(|word| word.value.split_once('/'));
            let period = period.map_or(STALL_PERIOD, |(_, period)| period);
            words.replace("stall", &format!("stall={number}ms/{period}"));
        }
        "downlink" => {
            // A rate with a time stays.
            words
                .0
                .retain(|word| word.name != "down.rate" || word.value.contains('@'));
            words
                .0
                .extend(Word::all(&format!("down.rate={number}kbit")));
        }
        // A link refuses bursts with nothing to lose.
        "loss_percent" => words
            .0
            .retain(|word| !matches!(word.setting(), "loss" | "burst")),
        _ => words.replace(dial, ""),
    }
    Ok(words.text())
}

/// An uneven link stays as uneven as it was.
fn delays(link: &Link, round_trip_ms: f64) -> String {
    let [up, down] = [Direction::Up, Direction::Down].map(|way| link.delay(way));
    if up == down {
        return format!("delay={}ms", round_trip_ms / 2.0);
    }
    let up_ms = (round_trip_ms * up.div_duration_f64(up + down)).round();
    format!("up.delay={up_ms}ms,down.delay={}ms", round_trip_ms - up_ms)
}

/// A link's settings, with its preset spelled out.
struct Words(Vec<Word>);

struct Word {
    name: String,
    value: String,
}

impl Words {
    fn of(link: &Link) -> Self {
        let text = link.to_string();
        let first = text.split(',').next().unwrap_or_default();
        let mut words = Vec::new();
        if !first.contains('=')
            && let Ok(preset) = Link::parse_without_files(first)
        {
            words.extend(Word::all(&spelled_out(&preset)));
        }
        words.extend(Word::all(&text));
        Self(words)
    }

    /// Puts `text` in place of a setting, in whichever directions that was given.
    fn replace(&mut self, setting: &str, text: &str) {
        let place = self.0.iter().position(|word| word.setting() == setting);
        self.0.retain(|word| word.setting() != setting);
        let place = place.unwrap_or(self.0.len());
        self.0.splice(place..place, Word::all(text));
    }

    fn text(&self) -> String {
        let written = |word: &Word| format!("{}={}", word.name, word.value);
        let words: Vec<_> = self.0.iter().map(written).collect();
        if words.is_empty() {
            return "none".to_owned();
        }
        words.join(",")
    }
}

impl Word {
    fn all(text: &str) -> impl Iterator<Item = Self> {
        let pairs = text.split(',').filter_map(|word| word.split_once('='));
        pairs.map(|(name, value)| Self {
            name: name.trim().to_owned(),
            value: value.trim().to_owned(),
        })
    }

    /// Its name, without a direction.
    fn setting(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }
}

fn spelled_out(preset: &Link) -> String {
    let (way, ms) = (Direction::Down, |time| Span::from(time).as_ms());
    let settings = [
        ("delay", ms(preset.delay(way)), "ms".to_owned()),
        ("jitter", ms(preset.jitter(way)), "ms".to_owned()),
        ("loss", (preset.loss(way) * 100.0).round(), "%".to_owned()),
        ("stall", ms(preset.stall(way)), format!("ms/{STALL_PERIOD}")),
    ];
    let given = settings.iter().filter(|(_, number, _)| *number > 0.0);
    let words = given.map(|(name, number, unit)| format!("{name}={number}{unit},"));
    words.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slider_changes_its_own_setting_and_keeps_the_rest() {
        let bursty = "delay=30ms,loss=5%,burst=120ms,outage=1s@10s";
        for (link, dial, value, expected) in [
            (
                bursty,
                "round_trip",
                "100",
                "delay=50ms,loss=5%,burst=120ms,outage=1s@10s",
            ),
            (
                bursty,
                "loss_percent",
                "9",
                "delay=30ms,loss=9%,burst=120ms,outage=1s@10s",
            ),
            (bursty, "loss_percent", "0", "delay=30ms,outage=1s@10s"),
            ("everything", "stall", "0", "delay=40ms,jitter=30ms,loss=3%"),
            (
                "far,up.loss=9%",
                "jitter",
                "5",
                "delay=150ms,up.loss=9%,jitter=5ms",
            ),
            ("stall=90ms/2s", "stall", "300", "stall=300ms/2s"),
            ("jitter=5ms", "jitter", "0", "none"),
            (
                "clean,up.delay=60ms",
                "round_trip",
                "200",
                "up.delay=150ms,down.delay=50ms",
            ),
            (
                "down.rate=1Mbit,queue=8kB",
                "downlink",
                "64",
                "queue=8kB,down.rate=64kbit",
            ),
        ] {
            let link = Link::parse_without_files(link).unwrap();
            assert_eq!(moved(&link, dial, value).unwrap(), expected);
        }
    }

    #[test]
    fn a_preset_that_is_spelled_out_does_what_it_did() {
        for name in Link::PRESETS {
            let preset = Link::parse_without_files(name).unwrap();
            let again = Link::parse_without_files(&Words::of(&preset).text()).unwrap();
            let settings = |link: &Link| {
                let all = format!("{link:?}");
                all[all.find(" up:").unwrap()..].to_owned()
            };
            assert_eq!(settings(&again), settings(&preset));
        }
    }
}
