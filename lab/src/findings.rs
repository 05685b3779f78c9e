//! A run in words. They carry the whole result for someone who can't see the animation.

use backswing_shared::{HitRecord, Ruled, Span, UNITS_PER_PX, Verdict};
use serde::Serialize;

#[derive(Clone, Default, Serialize)]
pub(crate) struct Findings {
    pub headline: String,
    pub tone: Tone,
    /// What happened, in order.
    pub moments: Vec<Moment>,
    /// What holds for the whole replay.
    pub facts: Vec<String>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Moment {
    pub t: Span,
    place: Place,
    text: String,
    /// Whether a still picture of the replay should show this moment.
    is_key: bool,
}

/// Where a moment can be seen.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    You,
    Other,
    Host,
    Link,
}

/// How something went for the player.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
}

impl Findings {
    pub fn conclude(&mut self, tone: Tone, headline: impl Into<String>) {
        (self.tone, self.headline) = (tone, headline.into());
    }

    pub fn note(&mut self, t: Span, place: Place, text: impl Into<String>) {
        self.insert(Moment {
            t,
            place,
            text: text.into(),
            is_key: false,
        });
    }

    /// Notes a moment that the result turns on.
    pub fn stress(&mut self, t: Span, place: Place, text: impl Into<String>) {
        self.insert(Moment {
            t,
            place,
            text: text.into(),
            is_key: true,
        });
    }

    /// Makes one of what was noted at `t`.
    pub fn stress_noted(&mut self, t: Span) {
        for moment in &mut self.moments {
            moment.is_key |= moment.t == t;
        }
    }

    fn insert(&mut self, moment: Moment) {
        self.moments.insert(
            self.moments.partition_point(|other| other.t <= moment.t),
            moment,
        );
    }
}

impl Tone {
    pub fn of(verdict: Verdict, threat: bool) -> Self {
        if (verdict == Verdict::Hit) == threat {
            Self::Bad
        } else {
            Self::Good
        }
    }
}

/// A verdict in a few words: `hit`, `31 px clear`, `missed by 7 px`.
pub(crate) fn outcome(verdict: Verdict, margin: Option<i32>, threat: bool) -> String {
    match (verdict, margin) {
        (Verdict::Miss, Some(0)) if threat => "only just clear".to_owned(),
        (Verdict::Miss, Some(0)) => "only just missed".to_owned(),
        (Verdict::Miss, Some(margin)) if threat => format!("{} clear", pixels(margin)),
        (Verdict::Miss, Some(margin)) => format!("missed by {}", pixels(margin)),
        _ => verdict.to_string(),
    }
}

/// Which picture the host judged in, as the start of a sentence.
pub(crate) fn judging(record: &HitRecord) -> String {
    let (age, rewind) = (record.host_time - record.view, record.rewind);
    let (cap, waited) = (record.cap, record.waited.unwrap_or_default());
    match record.ruled {
        _ if record.decision.verdict == Verdict::Refused => {
            "The host doesn't believe that this picture was on the screen".to_owned()
        }
        Ruled::Host => "The host judges in its own present".to_owned(),
        Ruled::Wait if waited == Span::ZERO => {
            "The host already has the target's latest steps, and judges where they put it"
                .to_owned()
        }
        Ruled::Wait => {
            format!("The host waits {waited} for the target's steps, and judges where they put it")
        }
        _ if record.clamped && cap == Span::ZERO => {
            "The host may not rewind, and judges in its own present".to_owned()
        }
        _ if record.clamped && age > cap => format!(
            "The picture is {age} old by now, but the host may rewind only {cap}, \
             so it judges a later one"
        ),
        _ if record.clamped => format!(
            "The screen had just fallen over {cap} behind, which is as far as the host may rewind, \
             so it judges a picture of its own"
        ),
        _ => format!("The host rewinds {rewind}, to the very picture that was on the screen"),
    }
}

/// How far back the host could have gone, as the start of a sentence about it.
pub(crate) fn rewind_limit(record: &HitRecord) -> String {
    match record.cap {
        Span::ZERO => "It doesn't rewind".to_owned(),
        cap => format!("It may rewind only {cap}"),
    }
}

/// A length in units, without its sign.
pub(crate) fn pixels(units: i32) -> String {
    let px = f64::from(units).abs() / f64::from(UNITS_PER_PX);
    if px > 0.0 && px < 1.0 {
        format!("{px:.1} px")
    } else {
        format!("{px:.0} px")
    }
}

/// `1 step`, `9 steps`.
pub(crate) fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
