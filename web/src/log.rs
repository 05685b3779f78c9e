//! One guest's files of a run folder, kept in memory, since a page has no disk.

use backswing_guest::{GuestEvent, Summary};
use backswing_shared::internal::logs::{Versioned, file_names};
use backswing_shared::internal::text::folder_name;
use serde::Serialize;

/// Hours of a busy match, unless frames are recorded.
const MAX_BYTES: usize = 64 << 20;

/// One of a guest's files.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogFile {
    /// Where it belongs in the host's run folder, such as `guests/north/attacks.jsonl`.
    pub path: String,
    /// What it holds.
    pub text: String,
}

/// The lines that a `GuestLog` would write.
#[derive(Default)]
pub struct MemoryLog {
    attacks: String,
    threats: String,
    corrections: String,
    rulings: String,
    frames: String,
    bytes: usize,
}

impl MemoryLog {
    /// Adds an event to the file that it belongs in, if any.
    pub fn record<Message>(&mut self, event: &GuestEvent<Message>) {
        if self.is_full() {
            return;
        }
        self.bytes += match event {
            GuestEvent::Attacked(seen) => add_line(&mut self.attacks, seen.record()),
            GuestEvent::Threatened(seen) => add_line(&mut self.threats, seen.record()),
            GuestEvent::Corrected(correction) => add_line(&mut self.corrections, correction),
            GuestEvent::Ruled(ruling) => add_line(&mut self.rulings, ruling),
            GuestEvent::Drew(frame) => add_line(&mut self.frames, frame),
            _ => 0,
        };
    }

    /// Every file. The audit takes a guest with no summary for one that was cut off, so there is
    /// one only if the stay `has_ended`, and all of it is here.
    pub fn files(&self, summary: &Summary, has_ended: bool) -> Vec<LogFile> {
        let mut files = vec![
            (file_names::ATTACKS, self.attacks.clone()),
            (file_names::THREATS, self.threats.clone()),
            (file_names::CORRECTIONS, self.corrections.clone()),
            (file_names::RULINGS, self.rulings.clone()),
        ];
        if !self.frames.is_empty() {
            files.push((file_names::FRAMES, self.frames.clone()));
        }
        if has_ended
            && !self.is_full()
            && let Ok(json) = serde_json::to_string_pretty(&Versioned::new(summary))
        {
            files.push((file_names::SUMMARY, json + "\n"));
        }
        let folder = folder_name(&summary.name);
        let place = |(name, text)| LogFile {
            path: format!("guests/{folder}/{name}"),
            text,
        };
        files.into_iter().map(place).collect()
    }

    fn is_full(&self) -> bool {
        self.bytes >= MAX_BYTES
    }
}

/// Gives the line's length.
fn add_line(file: &mut String, record: impl Serialize) -> usize {
    let Ok(line) = serde_json::to_string(&Versioned::new(record)) else {
        return 0;
    };
    file.push_str(&line);
    file.push('\n');
    line.len() + 1
}
