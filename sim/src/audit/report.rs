//! What an audit gives back.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use backswing_shared::Step;
use backswing_shared::internal::logs::LOG_VERSION;
use backswing_shared::internal::text::{folder_name, plain_text};
use serde::Serialize;

use super::evidence::Evidence;

/// How many faults an [`Audit`] shows of itself. One cause often gives hundreds.
const FAULTS_SHOWN: usize = 20;

/// What an audit found. `Display` gives its first faults and its totals, for a failing test.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Audit {
    v: u32,
    /// Whether there are no faults.
    pub passed: bool,
    /// The lines of the hit log. Each was judged again.
    pub decisions: usize,
    /// Those whose guest's own records were at hand.
    pub compared: usize,
    /// Those of them that went as the guest saw.
    pub agreed: usize,
    /// Whether the hit log ends in the middle of a line.
    pub cut_off: bool,
    /// Guests in the hit log who have no files in the folder.
    pub guests_without_files: Vec<String>,
    /// Every disagreement and every fault: first those about a line of the hit log, in its order.
    pub findings: Vec<Finding>,
}

impl Audit {
    /// The findings that fail the audit.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.reason == Reason::Fault)
    }

    /// How many findings have this reason.
    pub fn count(&self, reason: Reason) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.reason == reason)
            .count()
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for fault in self.faults().take(FAULTS_SHOWN) {
            writeln!(f, "{fault}")?;
        }
        let faults = self.count(Reason::Fault);
        if faults > FAULTS_SHOWN {
            writeln!(f, "... and {} more", faults - FAULTS_SHOWN)?;
        }
        write!(
            f,
            "The audit {}. Decisions: {}, compared: {}, as seen: {}, \
             other findings: {}, faults: {faults}.",
            if self.passed { "passed" } else { "failed" },
            self.decisions,
            self.compared,
            self.agreed,
            self.findings.len() - faults,
        )
    }
}

/// One thing that didn't simply agree. `Display` gives it on one line, safe to print.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Whose step it is about. Empty, if it is about the hit log as a whole.
    pub guest: String,
    /// Which step.
    pub step: Step,
    /// The line of the hit log that is at fault, or didn't go as its guest saw.
    pub line: Option<usize>,
    /// The kind of explanation.
    pub reason: Reason,
    /// The explanation.
    pub sentence: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.reason == Reason::Fault {
            f.write_str("FAULT: ")?;
        }
        if !self.guest.is_empty() || self.line.is_some() {
            write!(f, "{}, step {}", plain_text(&self.guest), self.step.0)?;
            if let Some(line) = self.line {
                write!(f, " (line {line})")?;
            }
            f.write_str(", ")?;
        }
        f.write_str(&plain_text(&self.sentence))
    }
}

/// Why the host and a guest differ. `Display` gives it in a few words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// The view was older than the cap.
    Clamped,
    /// Someone else got to the target first.
    Gone,
    /// The attacker was already down.
    Void,
    /// The host waited for the target's steps.
    Wait,
    /// The guest's own state at that step was later corrected.
    Corrected,
    /// The step never reached the host in time.
    Dropped,
    /// The host judges bullets at its own present.
    HostRule,
    /// The host didn't believe the stamp.
    Refused,
    /// One of the two logs ends first.
    LogEnds,
    /// The two ends had just differed over a hit on the same target, or by the same arrow.
    EarlierHit,
    /// The connection ended before the verdict reached the guest.
    Disconnected,
    /// The guest was playing on another host, as after a restart.
    OtherHost,
    /// A clamped step would explain it, but the step in question has no line to show
    /// whether it was.
    Unproven,
    /// Nothing explains it, or a line doesn't follow from its own numbers.
    Fault,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Clamped => "clamped: the view was older than the rewind cap",
            Self::Gone => "gone: someone else got to the target first",
            Self::Void => "void: the attacker was already down",
            Self::Wait => "wait: the host waited for the target's steps",
            Self::Corrected => "the guest's own state was later corrected",
            Self::Dropped => "the step never reached the host in time",
            Self::HostRule => "the host judges bullets at its own present",
            Self::Refused => "refused: the host didn't believe the stamp",
            Self::LogEnds => "one of the two logs ends first",
            Self::EarlierHit => "the two ends had just differed over a hit",
            Self::Disconnected => "the connection ended before the verdict came",
            Self::OtherHost => "the guest was playing on another host",
            Self::Unproven => "unproven: a step with no line may have been clamped",
            Self::Fault => "FAULT",
        })
    }
}

/// A reason, and the words for this case of it.
pub(super) struct Explanation {
    pub reason: Reason,
    pub words: String,
}

impl Explanation {
    pub fn new(reason: Reason, words: impl Into<String>) -> Self {
        let words = words.into();
        Self { reason, words }
    }

    pub fn fault(words: impl Into<String>) -> Self {
        Self::new(Reason::Fault, words)
    }

    /// The same, after saying `what` it explains.
    pub fn of(self, what: impl fmt::Display) -> Self {
        Self::new(self.reason, format!("{what}; {}", self.words))
    }
}

/// The findings so far.
pub(super) struct Findings<'a> {
    evidence: &'a Evidence<'a>,
    /// By their place in the hit log.
    on_lines: BTreeMap<usize, Explanation>,
    others: Vec<Finding>,
}

impl<'a> Findings<'a> {
    pub fn new(evidence: &'a Evidence<'a>) -> Self {
        Self {
            evidence,
            on_lines: BTreeMap::new(),
            others: Vec::new(),
        }
    }

    /// A line has one finding at most. No reason can take the place of a fault.
    pub fn add_on_line(&mut self, line: usize, explanation: Explanation) {
        let known = self.on_lines.get(&line);
        if known.is_none_or(|known| known.reason != Reason::Fault) {
            self.on_lines.insert(line, explanation);
        }
    }

    /// Adds one about a decision of some `kind`, which is not held against any line.
    pub fn add_on_step(&mut self, guest: &str, step: Step, kind: &str, explanation: Explanation) {
        let words = format!("{kind}: {}", explanation.words);
        self.add(guest, step, Explanation::new(explanation.reason, words));
    }

    pub fn add(&mut self, guest: &str, step: Step, explanation: Explanation) {
        self.others.push(Finding {
            guest: guest.to_owned(),
            step,
            line: None,
            reason: explanation.reason,
            sentence: explanation.words,
        });
    }

    pub fn into_audit(self) -> Audit {
        let evidence = self.evidence;
        let mut audit = Audit {
            v: LOG_VERSION,
            passed: false,
            decisions: evidence.hits.len(),
            compared: 0,
            agreed: 0,
            cut_off: evidence.cut_off,
            guests_without_files: Vec::new(),
            findings: Vec::new(),
        };
        let folders: HashSet<String> = evidence
            .guests
            .iter()
            .map(|guest| folder_name(guest.name))
            .collect();
        let mut has_files = HashMap::new();
        for (line, record) in evidence.hits.iter().enumerate() {
            let is_compared = *has_files.entry(&record.guest).or_insert_with(|| {
                let is_there = folders.contains(&folder_name(&record.guest));
                if !is_there {
                    audit.guests_without_files.push(record.guest.clone());
                }
                is_there
            });
            audit.compared += usize::from(is_compared);
            audit.agreed += usize::from(is_compared && !self.on_lines.contains_key(&line));
        }
        for (line, explanation) in self.on_lines {
            let record = &evidence.hits[line];
            audit.findings.push(Finding {
                guest: record.guest.clone(),
                step: record.step,
                line: Some(evidence.line_numbers[line]),
                reason: explanation.reason,
                sentence: format!("{}: {}", record.decision.kind, explanation.words),
            });
        }
        audit.findings.extend(self.others);
        audit.passed = audit.count(Reason::Fault) == 0;
        audit
    }
}
