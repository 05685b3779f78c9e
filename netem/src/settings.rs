//! What one direction of a link does, and the `name=value` words that say so.

use std::time::Duration;

use crate::schedule::{RateChange, Schedule};
use crate::text::quoted;
use crate::trace::{Recording, Trace};
use crate::units;

const NAMES: &str = "delay, jitter, reorder, loss, burst, stall, outage, duplicate, \
    rate, queue, mark, mark-after, trace and interval";

/// Bursts, stalls and samples can't be finer than the timers that deliver packets.
const MIN_PERIOD: Duration = Duration::from_millis(1);

/// The settings of one direction. The default does nothing to a packet.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Settings {
    pub delay: Duration,
    pub jitter: Duration,
    pub keep_order: bool,
    pub loss: f64,
    pub burst: Option<Duration>,
    pub stall: Option<Stall>,
    pub outage: Option<Outage>,
    pub duplicate: f64,
    pub bits_per_second: Option<u64>,
    pub rate_changes: Vec<RateChange>,
    pub queue_bytes: Option<u64>,
    pub mark: f64,
    pub mark_after: Option<Duration>,
    pub trace_path: Option<String>,
    pub interval: Option<Duration>,
    /// Read from `trace_path` once every setting is known, since `interval` may come later.
    pub trace: Option<Trace>,
    /// What was read to make `trace`.
    pub recording: Option<Recording>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stall {
    pub length: Duration,
    pub period: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Outage {
    pub length: Duration,
    pub start: Duration,
}

impl Settings {
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        match name {
            "delay" => self.delay = units::time(value)?,
            "jitter" => self.jitter = units::time(value)?,
            "reorder" => self.keep_order = !switch(value)?,
            "loss" => self.loss = units::share(value)?,
            "burst" => self.burst = unless_off(value, period)?,
            "stall" => self.stall = unless_off(value, stall)?,
            "outage" => self.outage = unless_off(value, outage)?,
            "duplicate" => self.duplicate = units::share(value)?,
            "rate" => self.set_rate(value)?,
            "queue" => self.queue_bytes = Some(units::bytes(value)?),
            "mark" => self.mark = units::share(value)?,
            "mark-after" => self.mark_after = unless_off(value, units::time)?,
            "trace" => self.trace_path = Some(path(value)?),
            "interval" => self.interval = Some(period(value)?),
            _ => {
                return Err(format!(
                    "there is no setting {}; the settings are {NAMES}, \
                     each with an optional `up.` or `down.` in front",
                    quoted(name)
                ));
            }
        }
        Ok(())
    }

    fn set_rate(&mut self, value: &str) -> Result<(), String> {
        if let Some((rate, times)) = value.split_once('@') {
            self.rate_changes.push(rate_change(rate.trim(), times)?);
        } else if value == "off" {
            self.bits_per_second = None;
            self.rate_changes.clear();
        } else {
            self.bits_per_second = Some(units::bits_per_second(value)?);
        }
        Ok(())
    }

    pub fn schedule(&self) -> Option<Schedule> {
        Some(Schedule::new(self.bits_per_second?, &self.rate_changes))
    }

    pub fn marks(&self) -> bool {
        self.mark > 0.0 || self.mark_after.is_some()
    }

    pub fn is_impaired(&self) -> bool {
        !self.delay.is_zero()
            || !self.jitter.is_zero()
            || self.loss > 0.0
            || self.duplicate > 0.0
            || self.stall.is_some_and(|stall| !stall.length.is_zero())
            || self.outage.is_some_and(|outage| !outage.length.is_zero())
            || self.bits_per_second.is_some()
            || self.marks()
            || self.trace.is_some()
    }

    pub fn has_bottleneck(&self) -> bool {
        self.bits_per_second.is_some() || matches!(self.trace, Some(Trace::Capacity(_)))
    }

    pub fn has_untimed_trace(&self) -> bool {
        self.trace
            .as_ref()
            .is_some_and(|trace| !trace.has_own_times())
    }
}

fn switch(value: &str) -> Result<bool, String> {
    match value {
        "on" => Ok(true),
        "off" => Ok(false),
        _ => Err(format!("{} is not `on` or `off`", quoted(value))),
    }
}

/// `off` takes back what a preset or an earlier setting asked for.
fn unless_off<T>(
    value: &str,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, String> {
    if value == "off" {
        return Ok(None);
    }
    parse(value).map(Some)
}

fn path(value: &str) -> Result<String, String> {
    let unquoted = value
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    match unquoted.unwrap_or(value) {
        "" => Err("expected a file, such as trace=ping.txt".into()),
        path => Ok(path.into()),
    }
}

fn period(value: &str) -> Result<Duration, String> {
    let period = units::time(value)?;
    if period < MIN_PERIOD {
        return Err(format!("{} is too short; the least is 1ms", quoted(value)));
    }
    Ok(period)
}

fn stall(value: &str) -> Result<Stall, String> {
    let (length, every) = value
        .split_once('/')
        .ok_or("expected a length and a period, such as stall=200ms/4s")?;
    let stall = Stall {
        length: units::time(length.trim())?,
        period: period(every.trim())?,
    };
    if stall.length >= stall.period {
        return Err("a stall must be shorter than its period, as in stall=200ms/4s".into());
    }
    Ok(stall)
}

fn rate_change(rate: &str, times: &str) -> Result<RateChange, String> {
    // The third dot would be read as the end's decimal point.
    if times.contains("...") {
        return Err("expected two dots between the times, as in rate=64kbit@10s..30s".into());
    }
    let (start, end) = match times.split_once("..") {
        Some((start, end)) => (start, Some(end)),
        None => (times, None),
    };
    let change = RateChange {
        bits_per_second: units::bits_per_second(rate)?,
        start: units::time(start.trim())?,
        end: end.map(|end| units::time(end.trim())).transpose()?,
    };
    if change.end.is_some_and(|end| end <= change.start) {
        return Err("a rate must end after it starts, as in rate=64kbit@10s..30s".into());
    }
    Ok(change)
}

fn outage(value: &str) -> Result<Outage, String> {
    let (length, start) = value
        .split_once('@')
        .ok_or("expected a length and a start, such as outage=2s@10s")?;
    Ok(Outage {
        length: units::time(length.trim())?,
        start: units::time(start.trim())?,
    })
}
