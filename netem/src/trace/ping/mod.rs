//! Saved `ping` output. Each probe becomes one sample, and one with no reply loses everything.
//!
//! The lines are sorted into runs of `ping`. A run is then read by its sequence numbers, or by
//! its lines if it has none, and is held against its own totals.

mod line;
mod numbered;
mod reply;
mod run;
mod timing;
mod unnumbered;
mod words;

use std::collections::BTreeSet;
use std::time::Duration;

use super::delays::{Sample, Series};
use super::error::TraceError;
use super::lines::{first_lines, lines};
use super::other_tools::RUN_PING;
use super::summary::Ledger;
use line::{Line, Shape};
use run::{MAX_PROBES, Probe, Run, Totals, too_many_probes};
use timing::{PingClock, send_times};

pub(super) fn has_reply(text: &str) -> bool {
    lines(text)
        .filter(|(_, line)| line.contains(['=', '<']))
        .any(|(number, line)| matches!(Line::new(number, line, None).shape, Shape::Reply(_)))
}

/// Why a text with no reply can't be replayed, if it is `ping`'s at all.
pub(super) fn explain_no_reply(text: &str) -> Option<TraceError> {
    let mut is_ping = false;
    for (number, line) in first_lines(text) {
        let line = Line::new(number, line, None);
        match line.shape {
            Shape::BrokenReply => return Some(broken_reply(&line)),
            Shape::Totals { received, .. } if received > 0 && !is_ping => {
                return Some(line.refuse(&format!(
                    "counts replies, but none is in the file, and totals can't \
                     be replayed; {RUN_PING}"
                )));
            }
            Shape::Totals { .. } | Shape::NoReply { .. } | Shape::Failure => is_ping = true,
            _ => {}
        }
    }
    let cause = "this ping log has no reply at all, so there is no link to replay; \
        ping a host that answers";
    is_ping.then(|| TraceError::new(cause))
}

pub(super) fn read(text: &str, ledger: &mut Ledger) -> Result<Series, TraceError> {
    let mut reader = Reader::new(ledger);
    let mut previous = None;
    let mut lines = lines(text).peekable();
    while let Some((number, line)) = lines.next() {
        let mut line = Line::new(number, line, previous);
        // Stopping `ping` can cut its last line short.
        if line.shape == Shape::BrokenReply && lines.peek().is_none() {
            line.shape = Shape::Note;
        }
        previous = Some(line.shape);
        reader.take(line)?;
    }
    reader.finish_run(None)?;
    reader.into_series()
}

/// A file may hold several runs of `ping`, which are played one after another.
struct Reader<'a> {
    ledger: &'a mut Ledger,
    run: Run<'a>,
    clock: PingClock,
    probes: Vec<Probe>,
    /// The probes before which `ping` was not running, or lines were cut.
    breaks: BTreeSet<usize>,
}

impl<'a> Reader<'a> {
    fn new(ledger: &'a mut Ledger) -> Self {
        Self {
            ledger,
            run: Run::default(),
            clock: PingClock::default(),
            probes: Vec::new(),
            breaks: BTreeSet::new(),
        }
    }

    fn take(&mut self, mut line: Line<'a>) -> Result<(), TraceError> {
        match line.shape {
            Shape::Heading { .. } => {
                self.finish_run(None)?;
                self.run.heading = Some(line);
            }
            Shape::Totals { sent, received } => {
                self.run.lines.pop_if(|last| last.shape == Shape::Caption);
                self.finish_run(Some(Totals {
                    line: line.number,
                    sent,
                    received,
                }))?;
            }
            Shape::Cut => {
                self.finish_run(None)?;
                self.break_time();
                let remark = "lines were cut here, so the two sides are joined";
                self.ledger.remark(line.number, remark);
            }
            Shape::Statistics => {}
            Shape::BrokenReply => return Err(broken_reply(&line)),
            Shape::Reply(_) => {
                if let Some(stamp) = line.stamp {
                    let at_line = |cause| TraceError::at(line.number, cause);
                    line.stamp = Some(self.clock.advance_to(stamp).map_err(at_line)?);
                }
                self.run.push(line)?;
            }
            _ => self.run.push(line)?,
        }
        Ok(())
    }

    fn finish_run(&mut self, totals: Option<Totals>) -> Result<(), TraceError> {
        let mut run = std::mem::take(&mut self.run);
        run.totals = totals;
        let mut probes = if run.is_numbered() {
            numbered::read(&run, self.ledger)?
        } else {
            unnumbered::read(&run, self.ledger)?
        };
        if let Some(totals) = totals {
            // In a loop of `ping -c 1`, the totals may be all that is left of a lost probe.
            if probes.is_empty() && (totals.sent, totals.received) == (1, 0) {
                probes.push(None);
            }
            if totals.sent != probes.len() {
                let remark = format!(
                    "the totals count {} probes, but the {} above them are replayed",
                    totals.sent,
                    probes.len()
                );
                self.ledger.remark(totals.line, &remark);
            }
        }
        let start = self.probes.len();
        if start + probes.len() > MAX_PROBES {
            return Err(too_many_probes());
        }
        self.probes.extend(&probes);
        // Runs of one probe each come from a loop, whose pace is the time between them.
        if probes.len() > 1 {
            self.breaks.insert(start);
            self.break_time();
        }
        Ok(())
    }

    fn break_time(&mut self) {
        self.breaks.insert(self.probes.len());
        self.clock = PingClock::default();
    }

    fn into_series(self) -> Result<Series, TraceError> {
        let mut series = Series::default();
        for probe in &self.probes {
            series.push(match probe {
                Some(answer) => Sample {
                    one_way: answer.round_trip / 2,
                    loss: 0.0,
                },
                None => Sample {
                    one_way: Duration::ZERO,
                    loss: 1.0,
                },
            });
        }
        for start in send_times(&self.probes, &self.breaks)? {
            series.push_start(start);
        }
        Ok(series)
    }
}

fn broken_reply(line: &Line) -> TraceError {
    line.refuse("looks like a reply, but has no time in ms; mend the line, or put `# ` in front")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_counts_probes_that_have_no_numbers() {
        let mut ledger = Ledger::default();
        let mut reader = Reader::new(&mut ledger);
        reader.probes = vec![None; MAX_PROBES - 1];
        let timeout = Line::new(1, "Request timed out.", None);
        reader.take(timeout).unwrap();
        reader.finish_run(None).unwrap();
        reader.take(timeout).unwrap();
        let error = reader.finish_run(None).unwrap_err();
        assert_eq!(error.cause, too_many_probes().cause);
    }
}
